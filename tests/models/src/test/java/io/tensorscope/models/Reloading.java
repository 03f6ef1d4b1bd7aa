package io.tensorscope.models;

import io.tensorscope.TensorScope;
import io.tensorscope.onnx.OnnxModel;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Loads, runs and closes MiniLM again and again, and prints the resident KiB after each round. */
final class Reloading {
  static final int ROUNDS = 200;

  private Reloading() {}

  public static void main(String[] arguments) throws IOException {
    for (int round = 0; round < ROUNDS; round++) {
      try (OnnxModel model = Case.load("minilm");
          TensorScope request = TensorScope.open("request")) {
        model.run(Case.read(model, "minilm", "alone1").inputs());
      }
      String status = Files.readString(Path.of("/proc/self/status"));
      System.out.println(status.replaceAll("(?s).*VmRSS:\\s*(\\d+).*", "$1"));
    }
  }
}
