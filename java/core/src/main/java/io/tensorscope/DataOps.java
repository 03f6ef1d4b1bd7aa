package io.tensorscope;

import io.tensorscope.internal.DataCalls;

/**
 * Reading, writing and copying a tensor's elements.
 *
 * <p>Elements are converted as {@link #astype} converts them. An index has one position for each
 * axis, negative ones counting from the end; a tensor with a single element also takes none. A
 * write to a read-only tensor throws {@link UnsupportedOperationException}.
 */
public sealed interface DataOps permits Tensor {
  /** A new row-major tensor with the same elements. */
  default Tensor copy() {
    return DataCalls.copy((Tensor) this);
  }

  /**
   * A new row-major tensor of another dtype. Integers wrap around. Floats are truncated on their
   * way to integers, and saturate, with NaN becoming 0.
   *
   * @throws IllegalArgumentException if it would drop imaginary parts; take {@link ComplexOps#real}
   *     first
   */
  default Tensor astype(DType dtype) {
    return DataCalls.astype((Tensor) this, dtype);
  }

  /** Whether writes are refused, as they are to broadcast views and read-only mappings. */
  default boolean isReadOnly() {
    return DataCalls.isReadOnly((Tensor) this);
  }

  /** One element as a {@code float}. */
  default float getFloat(long... index) {
    return (float) DataCalls.getFloat((Tensor) this, index);
  }

  /** One element as a {@code double}. */
  default double getDouble(long... index) {
    return DataCalls.getDouble((Tensor) this, index);
  }

  /** One element as a {@code long}. */
  default long getLong(long... index) {
    return DataCalls.getLong((Tensor) this, index);
  }

  /** Whether one element is other than zero. */
  default boolean getBoolean(long... index) {
    return DataCalls.getBoolean((Tensor) this, index);
  }

  /** Sets one element. */
  default void setDouble(double value, long... index) {
    DataCalls.set("setDouble", (Tensor) this, value, index);
  }

  /** Sets one element. A value that an integer dtype cannot hold is an argument error. */
  default void setLong(long value, long... index) {
    DataCalls.set("setLong", (Tensor) this, value, index);
  }

  /** Sets one element to 1 or 0. */
  default void setBoolean(boolean value, long... index) {
    DataCalls.set("setBoolean", (Tensor) this, value, index);
  }

  /** Sets every element, and returns this tensor. */
  default Tensor fill(double value) {
    DataCalls.fill((Tensor) this, value);
    return (Tensor) this;
  }

  /**
   * Sets every element, and returns this tensor. A value that an integer dtype cannot hold is an
   * argument error.
   */
  default Tensor fill(long value) {
    DataCalls.fill((Tensor) this, value);
    return (Tensor) this;
  }

  /** Sets every element to 1 or 0, and returns this tensor. */
  default Tensor fill(boolean value) {
    DataCalls.fill((Tensor) this, value);
    return (Tensor) this;
  }

  /**
   * Sets every element from {@code source}, which is broadcast to this shape and may overlap this
   * tensor. Returns this tensor.
   */
  default Tensor assign(Tensor source) {
    DataCalls.assign((Tensor) this, source);
    return (Tensor) this;
  }
}
