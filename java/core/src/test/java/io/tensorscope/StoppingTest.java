package io.tensorscope;

import static io.tensorscope.DType.FLOAT32;
import static io.tensorscope.DType.UINT8;
import static java.time.Duration.ZERO;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tensorscope.nn.Nn;
import io.tensorscope.nn.PoolOptions;
import java.nio.ByteBuffer;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Closing a scope, its timeout and an interrupt all stop the ops that work for it. */
@ExtendWith(NoLeaks.class)
@Tag("lifetime")
@Timeout(300)
class StoppingTest {
  private static final ScopeOptions REQUEST = ScopeOptions.named("request");

  /** Each takes many seconds if left alone. */
  enum LongOp {
    ATTENTION,
    PRODUCT,
    SORT,
    POOLING;

    /** Makes the operands in the current scope. */
    Runnable prepare() {
      Tensor x =
          switch (this) {
            case ATTENTION -> Tensor.ones(FLOAT32, 1, 1, 1 << 18, 16);
            case PRODUCT -> Tensor.ones(FLOAT32, 1, 1).broadcastTo(2048, 1 << 20);
            case SORT -> TensorRandom.seeded(1).uniform(0, 1, FLOAT32, 1 << 26);
            case POOLING -> Tensor.ones(FLOAT32, 1, 1, 2048, 2048);
          };
      return switch (this) {
        case ATTENTION -> () -> Nn.attention(x, x, x);
        case PRODUCT -> {
          Tensor transposed = x.transpose();
          yield () -> x.matmul(transposed);
        }
        case SORT -> x::argsort;
        case POOLING -> () -> Nn.maxPool2d(x, PoolOptions.window(1024, 1024).stride(1, 1));
      };
    }
  }

  private record Running(Thread thread, FutureTask<Boolean> outcome) {
    /** Returns once the op has taken its memory and had time to start on the work. */
    static Running start(TensorScope scope, Runnable op, ThreadFactory threads) throws Exception {
      FutureTask<Boolean> outcome = new FutureTask<>(() -> scope.runInside(op::run), true);
      Thread thread = threads.newThread(outcome);
      thread.setDaemon(true);
      thread.start();
      while (scope.peakBytes() == 0 && !outcome.isDone()) {
        Thread.sleep(1);
      }
      Thread.sleep(200);
      assertThat(outcome).isNotDone();
      return new Running(thread, outcome);
    }

    void assertStopsWith(Class<? extends RuntimeException> type) {
      assertThatThrownBy(() -> outcome.get(3, SECONDS)).hasCauseInstanceOf(type);
    }
  }

  private static ThreadFactory virtualThreadsIfAny() throws ReflectiveOperationException {
    if (Runtime.version().feature() < 21) {
      return Executors.defaultThreadFactory();
    }
    Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
    return (ThreadFactory)
        Class.forName("java.lang.Thread$Builder").getMethod("factory").invoke(builder);
  }

  @ParameterizedTest
  @EnumSource
  void closingAnAncestorStopsARunningOp(LongOp op) throws Exception {
    try (TensorScope server = TensorScope.create("server")) {
      TensorScope request = TensorScope.create(REQUEST.parent(server));
      Running running = Running.start(request, op.prepare(), Thread::new);
      server.close();
      running.assertStopsWith(TensorClosedException.class);
    }
  }

  @ParameterizedTest
  @EnumSource
  void anAncestorsTimeoutStopsARunningOp(LongOp op) {
    Runnable work = op.prepare();
    long start = System.nanoTime();
    try (TensorScope request = TensorScope.open(REQUEST.timeout(ofMillis(300)));
        TensorScope step = TensorScope.open(ScopeOptions.named("step").timeout(ofHours(1)))) {
      assertThatThrownBy(work::run)
          .isInstanceOf(TensorTimeoutException.class)
          .hasMessageContaining("scope \"request\" has run out of time: its timeout is 300 ms");
      assertThat((System.nanoTime() - start) / 1_000_000).isBetween(300L, 3300L);
      assertThat(request.usedBytes()).isZero();
    }
  }

  @ParameterizedTest
  @EnumSource
  void anInterruptStopsARunningOpIfAnAncestorAsks(LongOp op) throws Exception {
    try (TensorScope server = TensorScope.create(ScopeOptions.named("server").interruptible())) {
      TensorScope request = TensorScope.create(REQUEST.parent(server));
      Running running = Running.start(request, op.prepare(), virtualThreadsIfAny());
      running.thread.interrupt();
      running.assertStopsWith(TensorInterruptedException.class);
      assertThat(request.usedBytes()).isZero();
      assertThat(request.callInside(() -> Tensor.scalar(1).add(1).getLong())).isEqualTo(2);
    }
  }

  @Test
  void anInterruptStopsOpsOnlyWhereAskedAndStaysSet() {
    Tensor x = Tensor.ones(FLOAT32, 1024, 1024);
    Thread.currentThread().interrupt();
    try {
      assertThat(x.matmul(x).getFloat(0, 0)).isEqualTo(1024);
      try (TensorScope request = TensorScope.open(REQUEST.interruptible())) {
        assertThatThrownBy(() -> x.addInPlace(1))
            .isInstanceOf(TensorInterruptedException.class)
            .hasMessage("addInPlace: interrupted");
        assertThat(x.getFloat(0, 0)).isEqualTo(1);
      }
    } finally {
      assertThat(Thread.interrupted()).isTrue();
    }
  }

  @Test
  void aThreadsOwnIsInterruptedIsNotCalledDuringAnOp() throws Exception {
    AtomicInteger underNativeFrames = new AtomicInteger();
    ThreadFactory overriding =
        task ->
            new Thread(task) {
              @Override
              public boolean isInterrupted() {
                underNativeFrames.addAndGet(Expectations.isUnderNativeCall() ? 1 : 0);
                return super.isInterrupted();
              }
            };
    try (TensorScope request = TensorScope.create(REQUEST.interruptible())) {
      Running running = Running.start(request, LongOp.ATTENTION.prepare(), overriding);
      running.thread.interrupt();
      running.assertStopsWith(TensorInterruptedException.class);
    }
    assertThat(underNativeFrames).hasValue(0);
  }

  @Test
  void onceTheTimeIsUpOpsFailButTensorsCanBeReadAndMoved() {
    Tensor x = Tensor.of(new float[] {1, 2});
    try (TensorScope request = TensorScope.open(REQUEST.timeout(ZERO))) {
      x.moveTo(request);
      assertThatThrownBy(() -> x.add(x))
          .isInstanceOf(TensorTimeoutException.class)
          .hasNoCause()
          .hasMessage(
              """
              add: scope "request" has run out of time: its timeout is 0 ms
                The time counts from when the scope was made. \
              Give it a longer timeout, or less work.\
              """);
      assertThatThrownBy(() -> x.fill(0)).isInstanceOf(TensorTimeoutException.class);
      assertThat(x.toFloatArray()).containsExactly(1, 2);
      x.moveToParent();
    }
    assertThat(x.sum().getFloat()).isEqualTo(3);
  }

  @Test
  void theTimeCountsFromEachScopeAndMayBeEndless() throws InterruptedException {
    ScopeOptions options = REQUEST.timeout(ofMillis(1000));
    Thread.sleep(1100);
    try (TensorScope request = TensorScope.open(options);
        TensorScope endless =
            TensorScope.create(REQUEST.timeout(ChronoUnit.FOREVER.getDuration()))) {
      assertThat(Tensor.scalar(1).getLong()).isEqualTo(1);
      assertThat(endless.callInside(() -> Tensor.scalar(2).getLong())).isEqualTo(2);
    }
    assertThatIllegalArgumentException().isThrownBy(() -> REQUEST.timeout(ofMillis(-1)));
  }

  @Test
  void aTimeoutEndsTheWaitForAReservation() {
    try (TensorScope server = TensorScope.open("server", 1 << 20)) {
      TensorScope.create(REQUEST.parent(server).reserve(1 << 20, ZERO));
      assertThatThrownBy(
              () -> TensorScope.open(REQUEST.reserve(1024, ofHours(1)).timeout(ofMillis(50))))
          .isInstanceOf(TensorTimeoutException.class)
          .hasMessageStartingWith("open: scope \"request\" has run out of time");
      assertThat(TensorScope.current()).isSameAs(server);
    }
  }

  @Test
  void aWriteInPlaceFinishesOrChangesNothing() {
    int size = 1 << 24;
    Tensor x = Tensor.zeros(UINT8, size);
    ByteBuffer zeros = ByteBuffer.allocateDirect(size);
    for (int millis = 1; millis <= 20; millis++) {
      try (TensorScope request = TensorScope.open(REQUEST.timeout(ofMillis(millis)))) {
        assertThatThrownBy(
                () -> {
                  while (true) {
                    x.addInPlace(1);
                    x.copyFrom(0, zeros.clear());
                  }
                })
            .isInstanceOf(TensorTimeoutException.class);
      }
      assertThat(x.min().getLong()).isEqualTo(x.max().getLong());
    }
  }
}
