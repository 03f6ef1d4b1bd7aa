package io.tensorscope;

import static io.tensorscope.internal.Transfers.Direction.FROM_TENSOR;
import static io.tensorscope.internal.Transfers.Direction.TO_TENSOR;

import io.tensorscope.internal.NestedExport;
import io.tensorscope.internal.Transfers;
import java.nio.Buffer;

/**
 * Copies between a tensor and Java's arrays and buffers.
 *
 * <p>Elements are numbered in row-major order, whatever the layout, and are converted as {@link
 * DataOps#astype} converts them. A write to a read-only tensor throws {@link
 * UnsupportedOperationException}.
 */
public sealed interface TransferOps permits Tensor {
  /** All the elements as {@code float}s. */
  default float[] toFloatArray() {
    return Transfers.toArray("toFloatArray", (Tensor) this, float[].class);
  }

  /** All the elements as {@code double}s. */
  default double[] toDoubleArray() {
    return Transfers.toArray("toDoubleArray", (Tensor) this, double[].class);
  }

  /** All the elements as {@code long}s. */
  default long[] toLongArray() {
    return Transfers.toArray("toLongArray", (Tensor) this, long[].class);
  }

  /** All the elements as {@code int}s. */
  default int[] toIntArray() {
    return Transfers.toArray("toIntArray", (Tensor) this, int[].class);
  }

  /** All the elements as {@code short}s. */
  default short[] toShortArray() {
    return Transfers.toArray("toShortArray", (Tensor) this, short[].class);
  }

  /**
   * All the elements as {@code byte}s, which are signed: floats stop at 127. For pixels, see {@link
   * io.tensorscope.interop.Images}.
   */
  default byte[] toByteArray() {
    return Transfers.toArray("toByteArray", (Tensor) this, byte[].class);
  }

  /** All the elements as {@code boolean}s. */
  default boolean[] toBooleanArray() {
    return Transfers.toArray("toBooleanArray", (Tensor) this, boolean[].class);
  }

  /**
   * All the elements in nested arrays of a primitive type, with a level for each axis: {@code
   * matrix.toNestedArray(float[][].class)}.
   */
  default <A> A toNestedArray(Class<A> type) {
    return NestedExport.of((Tensor) this, type);
  }

  /** Copies {@code length} elements, from number {@code start}, to an array at {@code offset}. */
  default void copyTo(long start, float[] target, int offset, int length) {
    Transfers.copy("copyTo", FROM_TENSOR, (Tensor) this, start, target, offset, length);
  }

  /** Sets {@code length} elements, from number {@code start}, from an array at {@code offset}. */
  default void copyFrom(long start, float[] source, int offset, int length) {
    Transfers.copy("copyFrom", TO_TENSOR, (Tensor) this, start, source, offset, length);
  }

  /** Copies {@code length} elements, from number {@code start}, to an array at {@code offset}. */
  default void copyTo(long start, double[] target, int offset, int length) {
    Transfers.copy("copyTo", FROM_TENSOR, (Tensor) this, start, target, offset, length);
  }

  /** Sets {@code length} elements, from number {@code start}, from an array at {@code offset}. */
  default void copyFrom(long start, double[] source, int offset, int length) {
    Transfers.copy("copyFrom", TO_TENSOR, (Tensor) this, start, source, offset, length);
  }

  /** Copies {@code length} elements, from number {@code start}, to an array at {@code offset}. */
  default void copyTo(long start, long[] target, int offset, int length) {
    Transfers.copy("copyTo", FROM_TENSOR, (Tensor) this, start, target, offset, length);
  }

  /** Sets {@code length} elements, from number {@code start}, from an array at {@code offset}. */
  default void copyFrom(long start, long[] source, int offset, int length) {
    Transfers.copy("copyFrom", TO_TENSOR, (Tensor) this, start, source, offset, length);
  }

  /** Copies {@code length} elements, from number {@code start}, to an array at {@code offset}. */
  default void copyTo(long start, int[] target, int offset, int length) {
    Transfers.copy("copyTo", FROM_TENSOR, (Tensor) this, start, target, offset, length);
  }

  /** Sets {@code length} elements, from number {@code start}, from an array at {@code offset}. */
  default void copyFrom(long start, int[] source, int offset, int length) {
    Transfers.copy("copyFrom", TO_TENSOR, (Tensor) this, start, source, offset, length);
  }

  /** Copies {@code length} elements, from number {@code start}, to an array at {@code offset}. */
  default void copyTo(long start, short[] target, int offset, int length) {
    Transfers.copy("copyTo", FROM_TENSOR, (Tensor) this, start, target, offset, length);
  }

  /** Sets {@code length} elements, from number {@code start}, from an array at {@code offset}. */
  default void copyFrom(long start, short[] source, int offset, int length) {
    Transfers.copy("copyFrom", TO_TENSOR, (Tensor) this, start, source, offset, length);
  }

  /** Copies {@code length} elements, from number {@code start}, to an array at {@code offset}. */
  default void copyTo(long start, byte[] target, int offset, int length) {
    Transfers.copy("copyTo", FROM_TENSOR, (Tensor) this, start, target, offset, length);
  }

  /** Sets {@code length} elements, from number {@code start}, from an array at {@code offset}. */
  default void copyFrom(long start, byte[] source, int offset, int length) {
    Transfers.copy("copyFrom", TO_TENSOR, (Tensor) this, start, source, offset, length);
  }

  /** Copies {@code length} elements, from number {@code start}, to an array at {@code offset}. */
  default void copyTo(long start, boolean[] target, int offset, int length) {
    Transfers.copy("copyTo", FROM_TENSOR, (Tensor) this, start, target, offset, length);
  }

  /** Sets {@code length} elements, from number {@code start}, from an array at {@code offset}. */
  default void copyFrom(long start, boolean[] source, int offset, int length) {
    Transfers.copy("copyFrom", TO_TENSOR, (Tensor) this, start, source, offset, length);
  }

  /**
   * Fills what remains of a buffer with the elements from number {@code start}, and advances its
   * position. A {@code ByteBuffer} gets raw elements of this dtype, in its own byte order.
   */
  default void copyTo(long start, Buffer target) {
    Transfers.copy("copyTo", FROM_TENSOR, (Tensor) this, start, target);
  }

  /**
   * Sets the elements from number {@code start} to what remains of a buffer, and advances its
   * position. A {@code ByteBuffer} holds raw elements of this dtype, in its own byte order.
   */
  default void copyFrom(long start, Buffer source) {
    Transfers.copy("copyFrom", TO_TENSOR, (Tensor) this, start, source);
  }
}
