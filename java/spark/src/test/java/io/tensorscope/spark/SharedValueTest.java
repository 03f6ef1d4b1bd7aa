package io.tensorscope.spark;

import static org.assertj.core.api.Assertions.assertThat;

import io.tensorscope.TensorInterruptedException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class SharedValueTest {
  @Test
  void aTaskThatWaitsForALoaderCanBeInterrupted() throws Exception {
    SharedValue shared = new SharedValue("stuck");
    CompletableFuture<Boolean> keptItsFlag = new CompletableFuture<>();
    Thread waiter =
        new Thread(
            () -> {
              try {
                shared.get(() -> "the waiter's");
              } catch (TensorInterruptedException expected) {
                keptItsFlag.complete(Thread.currentThread().isInterrupted());
              }
            });
    boolean outcome =
        shared.get(
            () -> {
              waiter.start();
              waiter.interrupt();
              return keptItsFlag.get(1, TimeUnit.MINUTES);
            });
    assertThat(outcome).isTrue();
  }
}
