package io.tensorscope;

import static io.tensorscope.DType.UINT8;
import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(NoLeaks.class)
@Timeout(120)
class ReservationTest {
  private static final long MIB = 1 << 20;
  private static final Duration FOREVER = ChronoUnit.FOREVER.getDuration();

  private static TensorScope server() {
    return TensorScope.open("server", 10 * MIB);
  }

  private static TensorScope request(TensorScope server, long mebibytes, Duration timeout) {
    return TensorScope.create(
        ScopeOptions.named("request").parent(server).reserve(mebibytes * MIB, timeout));
  }

  private record Waiter<T>(Thread thread, FutureTask<T> result) {
    /** Returns once the task is parked, and so has its place in the queue. */
    static <T> Waiter<T> start(Callable<T> task) {
      FutureTask<T> result = new FutureTask<>(task);
      Thread thread = new Thread(result);
      thread.start();
      while (thread.getState() != Thread.State.TIMED_WAITING) {
        assertThat(result).isNotDone();
        Thread.yield();
      }
      return new Waiter<>(thread, result);
    }
  }

  @Test
  void reservedMemoryCannotBeTakenByAnother() {
    try (TensorScope server = server();
        TensorScope request = request(server, 8, ZERO)) {
      assertThat(server.usedBytes()).isEqualTo(8 * MIB);
      assertThat(TensorMemory.report().unspentReservedBytes()).isEqualTo(8 * MIB);
      assertThatThrownBy(() -> Tensor.ones(UINT8, 3 * MIB))
          .isInstanceOf(TensorOutOfMemoryException.class)
          .hasMessageContaining("8.0 MiB  scope \"request\", which reserves 8.0 MiB");

      request.runInside(() -> Tensor.ones(UINT8, 7 * MIB));
      assertThat(server.usedBytes()).isEqualTo(8 * MIB);
      request.close();
      assertThat(server.usedBytes()).isZero();
    }
  }

  @Test
  void aSmallRequestDoesNotOvertakeALargeOne() throws Exception {
    try (TensorScope server = server()) {
      TensorScope busy = request(server, 6, ZERO);
      Waiter<TensorScope> large = Waiter.start(() -> request(server, 9, FOREVER));
      Waiter<TensorScope> small = Waiter.start(() -> request(server, 2, FOREVER));
      assertThatThrownBy(() -> request(server, 1, Duration.ofMillis(100)))
          .isInstanceOf(TensorOutOfMemoryException.class)
          .hasMessageContaining("within 100 ms, with 2 waiting ahead of it");

      busy.close();
      TensorScope admitted = large.result().get();
      assertThat(small.result()).isNotDone();
      admitted.close();
      assertThat(small.result().get().isClosed()).isFalse();
      assertThat(server.usedBytes()).isEqualTo(2 * MIB);
    }
  }

  @Test
  void waitersHoldUpNeitherAnotherLimitNorTheRequestsTheyWaitFor() throws Exception {
    try (TensorScope server = server();
        TensorScope other = TensorScope.create("other", 10 * MIB)) {
      TensorScope busy = request(server, 6, ZERO);
      Waiter<TensorScope> waiter = Waiter.start(() -> request(server, 9, FOREVER));

      request(other, 9, ZERO).close();
      request(busy, 5, ZERO).close();
      busy.close();
      assertThat(waiter.result().get().isClosed()).isFalse();
    }
  }

  private static TensorScope holding(TensorScope server, long mebibytes) {
    TensorScope holder = TensorScope.create(ScopeOptions.named("holder").parent(server));
    holder.runInside(() -> Tensor.zeros(UINT8, mebibytes * MIB));
    return holder;
  }

  @Test
  void aRequestIsNotQueuedBehindOneThatWaitsForItsMemory() throws Exception {
    try (TensorScope server = TensorScope.create("server", 100 * MIB)) {
      TensorScope holder = holding(server, 30);
      Waiter<TensorScope> large = Waiter.start(() -> request(server, 80, FOREVER));
      Waiter<TensorScope> stranger = Waiter.start(() -> request(server, 10, FOREVER));

      request(holder, 10, ZERO);
      holder.callInside(() -> request(server, 10, ZERO)).close();
      assertThat(stranger.result()).isNotDone();
      holder.close();
      assertThat(large.result().get().isClosed()).isFalse();
      assertThat(stranger.result().get().isClosed()).isFalse();
    }
  }

  @Test
  void memoryHeldInTheLimitedScopeItselfCountsAsItsUsers() throws Exception {
    try (TensorScope server = server()) {
      Tensor held = Tensor.zeros(UINT8, 3 * MIB);
      Waiter<TensorScope> large = Waiter.start(() -> request(server, 8, FOREVER));
      request(server, 1, ZERO).close();
      held.close();
      assertThat(large.result().get().isClosed()).isFalse();
    }
  }

  @Test
  void holdersThatBlockAWaiterOnlyTogetherStillPassIt() throws Exception {
    try (TensorScope server = TensorScope.create("server", 100 * MIB)) {
      TensorScope one = request(server, 15, ZERO);
      TensorScope other = request(server, 15, ZERO);
      Waiter<TensorScope> large = Waiter.start(() -> request(server, 80, FOREVER));
      Waiter<TensorScope> early =
          Waiter.start(() -> one.callInside(() -> request(server, 10, FOREVER)));

      other.callInside(() -> request(server, 10, ZERO)).close();
      other.close();
      large.result().get().close();
      assertThat(early.result().get().isClosed()).isFalse();
    }
  }

  @Test
  void aHolderCannotStarveAWaiterThatOnlyReservationsBlock() throws Exception {
    try (TensorScope server = TensorScope.create("server", 100 * MIB)) {
      TensorScope holder = holding(server, 5);
      Tensor temporary = holder.callInside(() -> Tensor.zeros(UINT8, 25 * MIB));
      Waiter<TensorScope> large = Waiter.start(() -> request(server, 80, FOREVER));
      TensorScope passed = request(holder, 20, ZERO);
      temporary.close();

      assertThatThrownBy(() -> request(holder, 20, Duration.ofMillis(100)))
          .hasMessageContaining("with 1 waiting ahead of it");
      passed.close();
      assertThat(large.result().get().isClosed()).isFalse();
    }
  }

  @Test
  void closingOneTensorCanAdmitAWaiter() throws Exception {
    try (TensorScope server = server()) {
      Tensor large = Tensor.zeros(UINT8, 8 * MIB);
      Waiter<TensorScope> waiter = Waiter.start(() -> request(server, 8, FOREVER));
      large.close();
      assertThat(waiter.result().get().usedBytes()).isZero();
    }
  }

  @Test
  void aRequestThatCouldNeverFitFailsAtOnce() {
    try (TensorScope server = server()) {
      assertThatThrownBy(() -> request(server, 11, FOREVER))
          .isInstanceOf(TensorOutOfMemoryException.class)
          .hasMessageContainingAll("scope \"server\" is 10.0 MiB", "Reserve less, or raise");
    }
    assertThatThrownBy(() -> request(TensorScope.current(), 1L << 40, FOREVER))
        .isInstanceOfSatisfying(
            TensorOutOfMemoryException.class,
            refusal -> assertThat(refusal.limitKind()).isEqualTo(LimitKind.PROCESS));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> ScopeOptions.named("x").reserve(-1, ZERO));
  }

  @Test
  void anInterruptOrAClosedParentEndsTheWait() throws Exception {
    try (TensorScope server = server()) {
      request(server, 6, ZERO);
      Waiter<Boolean> interrupted =
          Waiter.start(
              () -> {
                assertThatThrownBy(() -> request(server, 9, FOREVER))
                    .isInstanceOf(TensorInterruptedException.class);
                return Thread.interrupted();
              });
      Waiter<TensorScope> behind = Waiter.start(() -> request(server, 2, FOREVER));
      interrupted.thread().interrupt();
      assertThat(interrupted.result().get()).isTrue();
      assertThat(behind.result().get().isClosed()).isFalse();

      Waiter<TensorScope> orphan = Waiter.start(() -> request(server, 9, FOREVER));
      server.close();
      assertThatThrownBy(orphan.result()::get).hasCauseInstanceOf(TensorClosedException.class);
    }
  }
}
