package io.tensorscope.tests;

import static io.tensorscope.DType.UINT8;

import io.tensorscope.Tensor;
import io.tensorscope.TensorScope;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Pool threads in turn each run a request of many tensors, and keep one small result. */
final class ManySmallTensors {
  private static final List<Tensor> RESULTS = new ArrayList<>();

  private ManySmallTensors() {}

  /** The threads stay, and so does the part of the C allocator that each has used. */
  static void serve(TensorScope service, int threads, int tensors, int bytes, Runnable afterEach) {
    ExecutorService pool = Executors.newFixedThreadPool(threads, ManySmallTensors::daemon);
    for (int i = 0; i < threads; i++) {
      RESULTS.add(
          CompletableFuture.supplyAsync(() -> request(tensors, bytes), service.executor(pool))
              .join());
      afterEach.run();
    }
  }

  private static Tensor request(int tensors, int bytes) {
    return TensorScope.compute(
        () -> {
          for (int i = 0; i < tensors; i++) {
            Tensor.ones(UINT8, bytes);
          }
          return Tensor.ones(UINT8, 2048);
        });
  }

  private static Thread daemon(Runnable work) {
    Thread thread = new Thread(work);
    thread.setDaemon(true);
    return thread;
  }
}
