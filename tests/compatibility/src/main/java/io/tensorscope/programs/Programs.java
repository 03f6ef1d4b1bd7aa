package io.tensorscope.programs;

import io.tensorscope.Tensor;
import io.tensorscope.TensorScope;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Locale;
import java.util.stream.Collectors;

/** Runs the programs. They may use only what every recorded release offers. */
public final class Programs {
  private Programs() {}

  /** Takes a folder to store files in. */
  public static void main(String[] args) throws Exception {
    try (TensorScope scope = TensorScope.open("programs")) {
      JavaProgram.run();
      KotlinProgramKt.runProgram();
      Stored.write(Path.of(args[0]));
    }
  }

  /** Prints few enough digits that the order of a sum does not matter. */
  public static void show(String name, Tensor tensor) {
    String values =
        Arrays.stream(tensor.toDoubleArray())
            .mapToObj(value -> String.format(Locale.ROOT, "%.3f", value + 0.0))
            .collect(Collectors.joining(" "));
    System.out.println(name + ": " + tensor.dtype() + tensor.shape() + " " + values);
  }
}
