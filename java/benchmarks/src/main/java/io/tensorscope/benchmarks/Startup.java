package io.tensorscope.benchmarks;

import io.tensorscope.Tensor;
import io.tensorscope.TensorScope;

/** Prints a first result. With an argument, it prints the same without the library. */
public final class Startup {
  private Startup() {}

  /** Runs the program. */
  public static void main(String[] args) {
    System.out.println(args.length > 0 ? 6 : firstResult());
  }

  private static long firstResult() {
    try (TensorScope scope = TensorScope.open()) {
      Tensor x = Tensor.of(new float[] {1, 2});
      return x.add(x).sum().getLong();
    }
  }
}
