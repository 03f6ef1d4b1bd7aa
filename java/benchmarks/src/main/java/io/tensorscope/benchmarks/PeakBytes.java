package io.tensorscope.benchmarks;

import io.tensorscope.TensorScope;

/**
 * Prints the most bytes that one call of ours holds: its result and its scratch, without its inputs
 * and weights. The arguments are a job and its folder.
 */
public final class PeakBytes {
  private PeakBytes() {}

  public static void main(String[] args) throws Exception {
    Row<?> row = Row.prepare("Jobs", args[0], args[1]);
    try (TensorScope call = TensorScope.open("call")) {
      row.run();
      System.out.println(call.peakBytes());
    }
  }
}
