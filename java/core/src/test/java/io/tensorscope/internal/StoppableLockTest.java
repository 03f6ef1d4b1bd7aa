package io.tensorscope.internal;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tensorscope.ScopeOptions;
import io.tensorscope.TensorScope;
import io.tensorscope.TensorTimeoutException;
import java.time.Duration;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

class StoppableLockTest {
  private final StoppableLock lock = new StoppableLock();

  /** Waits for the lock on an interrupted thread, and tells whether that is still interrupted. */
  private FutureTask<Boolean> waitIn(ScopeOptions options) {
    FutureTask<Boolean> waiter =
        new FutureTask<>(
            () -> {
              try (TensorScope scope = TensorScope.open(options)) {
                Thread.currentThread().interrupt();
                lock.lock("uniform");
                return Thread.interrupted();
              }
            });
    new Thread(waiter).start();
    return waiter;
  }

  @Test
  void aTimeoutEndsTheWaitAndAnInterruptThatWasNotAskedForDoesNot() throws Exception {
    lock.lock("permutation");
    FutureTask<Boolean> patient = waitIn(ScopeOptions.named("patient"));
    FutureTask<Boolean> hurried =
        waitIn(ScopeOptions.named("hurried").timeout(Duration.ofMillis(100)));

    assertThatThrownBy(() -> hurried.get(60, SECONDS))
        .hasCauseInstanceOf(TensorTimeoutException.class);
    assertThat(patient).isNotDone();
    lock.unlock();
    assertThat(patient.get(60, SECONDS)).isTrue();
  }
}
