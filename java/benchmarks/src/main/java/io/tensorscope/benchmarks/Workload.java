package io.tensorscope.benchmarks;

import io.tensorscope.Tensor;
import io.tensorscope.TensorScope;
import io.tensorscope.io.Npz;
import io.tensorscope.onnx.OnnxModel;
import io.tensorscope.onnx.RunOptions;
import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** A model and the steps that are run on it, from a folder that workloads.py has written. */
final class Workload implements AutoCloseable {
  /** As many as workloads.py has. */
  private static final int CALLERS = 8;

  private final TensorScope inputs = TensorScope.create("steps");
  private final ExecutorService callers = Executors.newFixedThreadPool(CALLERS);
  private final List<Map<String, Tensor>> steps = new ArrayList<>();

  /** For each input that a step takes from the one before, the output that has it. */
  private final Properties carried = new Properties();

  private final OnnxModel model;

  Workload(Inputs in) throws IOException {
    model = OnnxModel.load(in.model());
    while (Files.exists(nextStep(in))) {
      steps.add(inputs.callInside(() -> Npz.read(nextStep(in))));
    }
    try (Reader reader = Files.newBufferedReader(in.folder().resolve("carried.properties"))) {
      carried.load(reader);
    }
  }

  /** Runs the steps in turn, and gives the first output of the last. */
  Tensor run() {
    RunOptions growing = RunOptions.defaults().giveUpInputs(carried.stringPropertyNames());
    Map<String, Tensor> feeds = new HashMap<>();
    try (TensorScope all = TensorScope.open()) {
      Tensor result = null;
      for (Map<String, Tensor> step : steps) {
        feeds.putAll(step);
        try (TensorScope one = TensorScope.open()) {
          Map<String, Tensor> outputs =
              model.run(feeds, result == null ? RunOptions.defaults() : growing);
          carried.forEach((to, from) -> feeds.put((String) to, outputs.get(from).moveToParent()));
          result = outputs.values().iterator().next().moveToParent();
        }
      }
      return result.moveToParent();
    }
  }

  /** Has several threads run the steps at once, and gives what one of them got. */
  Tensor runInCrowd() throws InterruptedException, ExecutionException {
    Callable<Tensor> call =
        () -> {
          try (TensorScope request = TensorScope.open()) {
            return run().unscope();
          }
        };
    List<Future<Tensor>> results = callers.invokeAll(Collections.nCopies(CALLERS, call));
    for (Future<Tensor> other : results.subList(1, CALLERS)) {
      other.get().close();
    }
    return results.get(0).get();
  }

  @Override
  public void close() {
    callers.shutdown();
    model.close();
    inputs.close();
  }

  private Path nextStep(Inputs in) {
    return in.folder().resolve("step-" + steps.size() + ".npz");
  }
}
