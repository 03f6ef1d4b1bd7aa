package io.tensorscope;

import static org.assertj.core.api.Assertions.assertThat;

/** Assertions about a whole tensor. */
final class Expectations {
  private Expectations() {}

  /** Asserts the dtype, the shape and, exactly, the elements in row-major order. */
  static void expect(Tensor actual, DType dtype, Shape shape, double... elements) {
    assertThat(actual.dtype()).isEqualTo(dtype);
    assertThat(actual.shape()).isEqualTo(shape);
    assertThat(actual.toDoubleArray()).containsExactly(elements);
  }

  /** Asserts the dtype and elements of a vector. */
  static void expect(Tensor actual, DType dtype, double... elements) {
    expect(actual, dtype, Shape.of(elements.length), elements);
  }

  /** Whether one of the library's native methods is on the calling thread's stack. */
  static boolean isUnderNativeCall() {
    return StackWalker.getInstance()
        .walk(
            frames ->
                frames.anyMatch(
                    it -> it.isNativeMethod() && it.getClassName().startsWith("io.tensorscope.")));
  }
}
