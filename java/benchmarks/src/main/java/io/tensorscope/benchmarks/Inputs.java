package io.tensorscope.benchmarks;

import io.tensorscope.Tensor;
import io.tensorscope.TensorScope;
import io.tensorscope.io.Npy;
import io.tensorscope.onnx.OnnxModel;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;

/**
 * A row's operands, the very ones that the peers get. Those that it does not have are null.
 *
 * @param file where {@code a} is stored
 */
record Inputs(Tensor a, Tensor b, Tensor c, Path file, OnnxModel model) {
  static Inputs read(Path folder) throws IOException {
    Path file = folder.resolve("a.npy");
    Path model = folder.resolve("model.onnx");
    return new Inputs(
        Npy.read(file),
        ifPresent(folder.resolve("b.npy")),
        ifPresent(folder.resolve("c.npy")),
        file,
        Files.exists(model) ? OnnxModel.load(model.toRealPath()) : null);
  }

  /** Runs the model on the operands, in order, and keeps its first output. */
  Tensor runModel() {
    Iterator<Tensor> operands = Arrays.asList(a, b, c).iterator();
    Map<String, Tensor> feeds = new HashMap<>();
    model.inputNames().forEach(name -> feeds.put(name, operands.next()));
    return TensorScope.compute(() -> model.run(feeds).values().iterator().next());
  }

  private static Tensor ifPresent(Path file) throws IOException {
    return Files.exists(file) ? Npy.read(file) : null;
  }
}
