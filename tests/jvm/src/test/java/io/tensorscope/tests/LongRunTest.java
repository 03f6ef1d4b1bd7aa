package io.tensorscope.tests;

import static io.tensorscope.DType.FLOAT64;
import static org.assertj.core.api.Assertions.assertThat;

import io.tensorscope.Tensor;
import io.tensorscope.TensorClosedException;
import io.tensorscope.TensorMemory;
import io.tensorscope.TensorScope;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** Memory stays flat over many steps and requests, with no help from the collector. */
@Tag("lifetime")
@Execution(ExecutionMode.CONCURRENT)
class LongRunTest {
  private static final String[] NO_COLLECTOR = {
    "-XX:+UnlockExperimentalVMOptions", "-XX:+UseEpsilonGC", "-Xmx1g", "-Xlog:disable"
  };

  @TempDir Path folder;

  @Test
  void aLoopLeavesNoOldStateWithItsWeights() {
    assertThat(Jvm.in(folder).options(NO_COLLECTOR).run(Steps.class))
        .isEqualTo("100000 steps, and 1 reading of bytes and handles\n");
  }

  @Test
  void futuresAndVirtualThreadsKeepToTheirOwnScopes() {
    assertThat(Jvm.in(folder).options(NO_COLLECTOR).run(Requests.class))
        .matches("([5-9]\\d\\d right, [1-9]\\d* cancelled, 0 wrong, 0 bytes left\n)+");
  }

  @Test
  void aShortSoakEndsAtZeroBytes() {
    assertThat(Jvm.in(folder).run(Soak.class, "6")).contains(Soak.CLEAN_END);
  }

  @Tag("long")
  @Test
  void tenMinutesOfMixedRequestsLeaveResidentMemoryLevel() {
    Jvm jvm = Jvm.in(folder).atLowPriority().options(Resident.STEADY_HEAP);
    String output = jvm.run(Soak.class, "600");

    System.out.println(output);
    assertThat(output).contains(Soak.CLEAN_END, "resident memory is level");
  }

  static final class Steps {
    public static void main(String[] args) {
      Tensor weights = TensorScope.create("model").callInside(() -> Tensor.eye(FLOAT64, 8));
      List<List<Long>> readings = new ArrayList<>();
      try (TensorScope loop = TensorScope.open("loop")) {
        Tensor state = Tensor.zeros(FLOAT64, 8);
        for (int step = 0; step < 100_000; step++) {
          try (Tensor last = state) {
            state = TensorScope.compute(() -> weights.matmul(last).add(1));
          }
          if (step % 1000 == 0) {
            readings.add(List.of(TensorMemory.usedBytes(), TensorMemory.report().tensorCount()));
          }
        }
        long distinct = readings.stream().distinct().count();
        System.out.println(
            state.getLong(0) + " steps, and " + distinct + " reading of bytes and handles");
      }
    }
  }

  static final class Requests {
    public static void main(String[] args) throws Exception {
      serve(Executors.newFixedThreadPool(8));
      if (Runtime.version().feature() >= 21) {
        Object virtual = Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        serve((ExecutorService) virtual);
      }
    }

    private static void serve(ExecutorService threads) {
      List<CompletableFuture<String>> requests = new ArrayList<>();
      for (int id = 0; id < 1000; id++) {
        requests.add(request(id, threads));
      }
      List<String> outcomes = requests.stream().map(CompletableFuture::join).toList();
      threads.shutdown();
      for (String kind : List.of("right", "cancelled", "wrong")) {
        System.out.print(outcomes.stream().filter(kind::equals).count() + " " + kind + ", ");
      }
      System.out.println(TensorMemory.usedBytes() + " bytes left");
    }

    /** Hops threads at each stage. Every third request has its scope closed under it. */
    private static CompletableFuture<String> request(int id, Executor threads) {
      TensorScope scope = TensorScope.create("request " + id);
      Executor inside = scope.executor(threads);
      CompletableFuture<Tensor> stage =
          CompletableFuture.supplyAsync(() -> Tensor.scalar(id), inside);
      for (int hop = 0; hop < 5; hop++) {
        stage = stage.thenApplyAsync(x -> TensorScope.compute(() -> yielding(x).add(1)), inside);
      }
      boolean cancelled = id % 3 == 0;
      if (cancelled) {
        threads.execute(scope::close);
      }
      return stage
          .thenApply(x -> x.getLong() == id + 5 ? "right" : "wrong")
          .exceptionally(
              e ->
                  cancelled && e.getCause() instanceof TensorClosedException
                      ? "cancelled"
                      : "wrong")
          .whenComplete((outcome, none) -> scope.close());
    }

    private static Tensor yielding(Tensor x) {
      Thread.yield();
      return x;
    }
  }
}
