package io.tensorscope.io;

import io.tensorscope.DType;
import io.tensorscope.Shape;
import java.util.Objects;

/**
 * What a file says about a tensor that has not been loaded.
 *
 * @param dtype the type of its elements
 * @param shape the length of each axis
 */
public record TensorInfo(DType dtype, Shape shape) {
  /** Checks that neither part is null. */
  public TensorInfo {
    Objects.requireNonNull(dtype, "dtype");
    Objects.requireNonNull(shape, "shape");
  }

  /** Returns the size of the elements together, which is what reading them costs. */
  public long byteSize() {
    return Math.multiplyExact(shape.size(), dtype.itemSize());
  }

  /** Returns text such as {@code float32[3, 4]}. */
  @Override
  public String toString() {
    return dtype.toString() + shape;
  }
}
