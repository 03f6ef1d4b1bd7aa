package io.tensorscope;

import static io.tensorscope.DType.FLOAT32;
import static io.tensorscope.DType.INT64;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Closes, moves and writes that race with running ops. */
@ExtendWith(NoLeaks.class)
@Tag("lifetime")
class RaceTest {
  private final ExecutorService threads = Executors.newCachedThreadPool();

  @AfterEach
  void stopThreads() {
    threads.shutdownNow();
  }

  /** Starts the tasks at one moment, each in a scope, and throws what any of them throws. */
  private void race(List<Runnable> tasks) throws Exception {
    CyclicBarrier start = new CyclicBarrier(tasks.size());
    List<Callable<Object>> calls = new ArrayList<>();
    for (Runnable task : tasks) {
      calls.add(
          () -> {
            try (TensorScope scope = TensorScope.open("racer")) {
              start.await();
              task.run();
              return null;
            }
          });
    }
    for (Future<Object> result : threads.invokeAll(calls)) {
      result.get();
    }
  }

  @Test
  void threadsThatShareClosingWeightsGetTheRightValueOrTheClosedException() throws Exception {
    for (int round = 0; round < 20; round++) {
      TensorScope model = TensorScope.create("model");
      Tensor weights = model.callInside(() -> Tensor.ones(FLOAT32, 200, 200));
      List<Runnable> tasks = new ArrayList<>();
      for (int i = 0; i < 32; i++) {
        Runnable closer = i == 0 ? model::close : i == 1 ? weights::close : () -> {};
        tasks.add(
            () -> {
              try {
                while (true) {
                  try (TensorScope step = TensorScope.open()) {
                    Tensor product = weights.transpose().matmul(weights);
                    assertThat(product.equal(200).all().getLong()).isOne();
                  }
                  closer.run();
                }
              } catch (TensorClosedException expected) {
                assertThat(expected).hasMessageContaining("float32[200, 200] of scope \"model\"");
              }
            });
      }
      race(tasks);
      model.close();
    }
  }

  @Test
  void movesAndClosesInAnyOrderFreeEverythingOnce() throws Exception {
    long before = TensorMemory.usedBytes();
    for (int round = 0; round < 300; round++) {
      TensorScope from = TensorScope.create("from");
      TensorScope to = TensorScope.create("to");
      Tensor x = from.callInside(() -> Tensor.ones(INT64, 5000));
      race(
          List.of(
              unlessClosed(() -> x.moveTo(to).moveTo(from).moveTo(to)),
              unlessClosed(
                  () -> assertThat(x.slice("::-1").sort().sum().getLong()).isEqualTo(5000)),
              unlessClosed(() -> x.slice(":1").moveTo(to)),
              from::close,
              from::close,
              round % 2 == 0 ? to::close : x::close));
      to.close();
      assertThat(x.isClosed()).isTrue();
      assertThat(TensorMemory.usedBytes()).isLessThanOrEqualTo(before);
    }
  }

  private static Runnable unlessClosed(Runnable task) {
    return () -> {
      try {
        task.run();
      } catch (TensorClosedException lostTheRace) {
        assertThat(lostTheRace).hasMessageContaining("closed");
      }
    };
  }

  @Test
  void racingWritesGiveUnspecifiedValuesAndNeverAPanic() throws Exception {
    Tensor table = Tensor.ones(FLOAT32, 1000, 8);
    List<Consumer<Tensor>> readers =
        List.of(
            Tensor::sort,
            Tensor::argsort,
            Tensor::uniqueAll,
            Tensor::nonzero,
            Tensor::median,
            x -> x.topK(100),
            x -> x.searchsorted(x),
            x -> x.select(x.astype(DType.BOOL)),
            x -> x.reshape(200, 200).matmul(x.reshape(200, 200)),
            x -> table.take(x, 0),
            x -> table.copy().scatterAddInPlace(table.slice(":1"), Index.of(x)),
            x -> x.bincount(),
            x -> x.repeat(x, 0));
    for (Consumer<Tensor> reader : readers) {
      Tensor x = Tensor.zeros(INT64, 40_000);
      AtomicBoolean done = new AtomicBoolean();
      race(List.of(() -> scribble(x, done), () -> read(x, reader, done)));
    }
  }

  private static void scribble(Tensor x, AtomicBoolean done) {
    SplittableRandom random = new SplittableRandom(1);
    long[] values = {0, 0, 1, 1, 2, 3, -1, 999, Long.MAX_VALUE, Long.MIN_VALUE};
    while (!done.get()) {
      x.fill(random.nextInt(3));
      x.setLong(values[random.nextInt(values.length)], random.nextLong(x.size()));
    }
  }

  private static void read(Tensor x, Consumer<Tensor> reader, AtomicBoolean done) {
    try {
      for (int i = 0; i < 60; i++) {
        try (TensorScope step = TensorScope.open("step", 64 << 20)) {
          reader.accept(x);
        } catch (RuntimeException refused) {
          // A wild index or count is refused, as is one that changes between two passes.
          assertThat(refused).hasMessageNotContaining("a bug in TensorScope");
        }
      }
    } finally {
      done.set(true);
    }
  }
}
