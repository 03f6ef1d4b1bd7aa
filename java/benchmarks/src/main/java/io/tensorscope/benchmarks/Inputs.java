package io.tensorscope.benchmarks;

import io.tensorscope.Tensor;
import io.tensorscope.io.Npy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** A row's operands, the very ones that every library gets. Those that it lacks are null. */
record Inputs(Tensor a, Tensor b, Tensor c, Path folder) {
  static Inputs read(Path folder) throws IOException {
    return new Inputs(
        ifPresent(folder.resolve("a.npy")),
        ifPresent(folder.resolve("b.npy")),
        ifPresent(folder.resolve("c.npy")),
        folder);
  }

  List<Tensor> operands() {
    return Stream.of(a, b, c).filter(Objects::nonNull).toList();
  }

  /** An ONNX file that takes the operands in order, and whose first output is the result. */
  Path model() throws IOException {
    return folder.resolve("model.onnx").toRealPath();
  }

  private static Tensor ifPresent(Path file) throws IOException {
    return Files.exists(file) ? Npy.read(file) : null;
  }
}
