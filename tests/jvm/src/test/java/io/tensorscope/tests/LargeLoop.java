package io.tensorscope.tests;

import static io.tensorscope.DType.FLOAT32;

import io.tensorscope.Tensor;
import io.tensorscope.TensorMemory;
import io.tensorscope.TensorOutOfMemoryException;
import io.tensorscope.TensorScope;

/** Makes 1,000 tensors of 400 MB. The argument says how they are scoped. */
final class LargeLoop {
  private static int passes;

  public static void main(String[] args) {
    try {
      switch (args[0]) {
        case "one-scope" -> {
          try (TensorScope scope = TensorScope.open("import")) {
            loop(LargeLoop::pass);
          }
        }
        case "scope-per-pass" -> loop(LargeLoop::scopedPass);
        default -> loop(LargeLoop::pass);
      }
    } catch (TensorOutOfMemoryException e) {
      System.out.println(e.limitKind() + " refused " + e.requestedBytes());
      System.out.println(e.getMessage());
    }
    System.out.println(passes + " passes, " + TensorMemory.usedBytes() + " bytes in use");
  }

  private static void loop(Runnable pass) {
    for (passes = 0; passes < 1000; passes++) {
      pass.run();
    }
  }

  private static void scopedPass() {
    try (TensorScope scope = TensorScope.open()) {
      pass();
    }
  }

  private static void pass() {
    Tensor zeros = Tensor.zeros(FLOAT32, 10_000, 10_000);
    // A write makes all 400 MB resident, which takes too long to do on every pass.
    if (passes % 50 == 0) {
      zeros.setDouble(1, 9_999, 9_999);
    }
  }
}
