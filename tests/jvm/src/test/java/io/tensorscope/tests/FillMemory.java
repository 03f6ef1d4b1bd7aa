package io.tensorscope.tests;

import static io.tensorscope.DType.FLOAT32;

import io.tensorscope.Tensor;
import io.tensorscope.TensorOutOfMemoryException;
import io.tensorscope.TensorScope;

/** Allocates and writes tensors until it is refused, then shows that it can still work. */
final class FillMemory {
  private static final int STEP_MIB = 8;

  /** Where to stop if the limit under test is not in force, before the machine suffers. */
  private static final int GIVE_UP_MIB = 4096;

  public static void main(String[] args) {
    int filledMib = 0;
    try (TensorScope scope = TensorScope.open("fill")) {
      for (; filledMib < GIVE_UP_MIB; filledMib += STEP_MIB) {
        Tensor.zeros(FLOAT32, (STEP_MIB << 20) / Float.BYTES).fill(1.5);
      }
    } catch (TensorOutOfMemoryException e) {
      System.out.println(e.getMessage());
      System.out.println("refused after " + filledMib + " MiB");
    }
    try (TensorScope scope = TensorScope.open()) {
      System.out.println("then read " + Tensor.ones(FLOAT32, 1 << 20).getLong(-1));
    }
  }
}
