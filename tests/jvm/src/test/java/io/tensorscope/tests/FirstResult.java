package io.tensorscope.tests;

import io.tensorscope.DType;
import io.tensorscope.Tensor;
import io.tensorscope.TensorScope;
import java.util.function.Supplier;

/** Prints a first result, or why the library would not load. It needs only the library's jar. */
public final class FirstResult implements Supplier<String> {
  static final String SUCCESS = "the answer is 42";

  /** Tries twice. An argument becomes the library's path for a third try. */
  public static void main(String[] args) {
    System.out.println(new FirstResult().get());
    System.out.println(new FirstResult().get());
    if (args.length > 0) {
      System.setProperty("tensorscope.native.path", args[0]);
      System.out.println(new FirstResult().get());
    }
  }

  @Override
  public String get() {
    try (TensorScope scope = TensorScope.open()) {
      // Large enough to start the workers.
      Tensor values = Tensor.zeros(DType.INT32, 1 << 22);
      values.fill(42);
      return "the answer is " + values.astype(DType.INT64).getLong(-1);
    } catch (UnsatisfiedLinkError e) {
      return e.getMessage();
    }
  }
}
