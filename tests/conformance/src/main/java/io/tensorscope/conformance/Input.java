package io.tensorscope.conformance;

import io.tensorscope.DType;
import io.tensorscope.Shape;
import io.tensorscope.Tensor;
import java.util.Arrays;

/** A whole tensor or a primitive array that a case starts from, and the bytes that it held. */
record Input(Object value, byte[] original) {
  static Input tensor(DType dtype, Shape shape, byte[] bytes) {
    return new Input(Tensor.of(bytes, dtype, shape), bytes);
  }

  static Input array(DType dtype, byte[] bytes) {
    return new Input(Bytes.toArray(dtype, bytes), bytes);
  }

  /** The bytes that it holds now, or null if they are the original ones. */
  Object change() {
    byte[] now = Bytes.of(value);
    return Arrays.equals(now, original) ? null : now;
  }

  /**
   * Changes every part of every element of a tensor. Flipping the lowest bit keeps a boolean valid.
   */
  void scramble() {
    if (value instanceof Tensor tensor) {
      byte[] bytes = Bytes.of(tensor);
      int parts = tensor.dtype().isdtype(DType.Kind.COMPLEX_FLOATING) ? 2 : 1;
      for (int i = 0; i < bytes.length; i += tensor.dtype().itemSize() / parts) {
        bytes[i] ^= 1;
      }
      tensor.copyFrom(0, Bytes.littleEndian(bytes));
    }
  }
}
