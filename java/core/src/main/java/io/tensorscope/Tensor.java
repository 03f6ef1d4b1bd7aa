package io.tensorscope;

import io.tensorscope.internal.Arguments;
import io.tensorscope.internal.CreationCalls;
import io.tensorscope.internal.DataCalls;
import io.tensorscope.internal.Imports;
import io.tensorscope.internal.ScopeState;
import io.tensorscope.internal.TensorState;
import java.nio.ByteBuffer;

/**
 * An n-dimensional array outside the Java heap, which gives NumPy's answers.
 *
 * <p>A new tensor, even a view, belongs to the calling thread's current {@link TensorScope}, and is
 * freed when that closes. With no current scope it is unscoped: close it yourself, or leave it to
 * the garbage collector.
 *
 * <p>Any op may throw {@link TensorOutOfMemoryException}, after which nothing has changed, and
 * throws {@link TensorClosedException} if an operand is closed. Tensors are mutable, like Java
 * arrays: threads may share one, but a write that races with a read gives unspecified values.
 */
public final class Tensor extends TensorFactories
    implements AutoCloseable,
        DataOps,
        TransferOps,
        ShapeOps,
        IndexingOps,
        ArithmeticOps,
        MathOps,
        ComparisonOps,
        LogicOps,
        BitwiseOps,
        InPlaceOps,
        ReductionOps,
        OrderingOps,
        SetOps,
        LinearAlgebraOps,
        ComplexOps,
        StatisticsOps,
        NanReductionOps,
        SignalOps {
  final TensorState state;

  Tensor(TensorState state) {
    this.state = state;
  }

  /** The type of the elements. */
  public DType dtype() {
    return state.open("dtype").dtype();
  }

  /** The length of each axis. */
  public Shape shape() {
    return state.open("shape").shape();
  }

  /** The number of axes. */
  public int rank() {
    return state.open("rank").shape().rank();
  }

  /** The number of elements. */
  public long size() {
    return state.open("size").shape().size();
  }

  /** Whether this tensor, or the scope that owns it, has been closed. */
  public boolean isClosed() {
    return state.isClosed();
  }

  /**
   * Closes this tensor before its scope does. Its memory is freed now, unless a view or a running
   * op still needs it. Closing again does nothing.
   */
  @Override
  public void close() {
    state.close();
  }

  /**
   * Gives this tensor to another scope, and returns it. Nothing is copied. If its old scope paid
   * for its memory, the new one does from now on.
   *
   * @throws TensorOutOfMemoryException if the new scope has no room; the tensor stays where it was
   */
  public Tensor moveTo(TensorScope scope) {
    state.move("moveTo", this, Arguments.present("moveTo", "scope", scope).state);
    return this;
  }

  /** Gives this tensor to the parent of its scope, or to none if there is none, and returns it. */
  public Tensor moveToParent() {
    ScopeState scope = state.scope();
    state.move("moveToParent", this, scope == null ? null : scope.parent());
    return this;
  }

  /** Takes this tensor out of its scope, and returns it. Closing it is now up to the caller. */
  public Tensor unscope() {
    state.move("unscope", this, null);
    return this;
  }

  /** The elements as NumPy prints them, abridged if many. It works on a closed tensor too. */
  @Override
  public String toString() {
    try {
      return DataCalls.display(this);
    } catch (TensorClosedException closed) {
      return "tensor(closed: " + state + ")";
    }
  }

  /** A copy of {@code values} as {@code FLOAT32}, in row-major order. With no shape, one axis. */
  public static Tensor of(float[] values, long... shape) {
    return Imports.array(values, shape, true);
  }

  /** As {@link #of(float[], long...)}, with exactly this shape. */
  public static Tensor of(float[] values, Shape shape) {
    return Imports.array(values, Shape.lengthsOf(shape), false);
  }

  /** As {@link #of(float[], long...)}, for Kotlin, which does not widen {@code Int}. */
  public static Tensor of(float[] values, int first, int... rest) {
    return of(values, Shape.widen(first, rest));
  }

  /** A copy of {@code values} as {@code FLOAT64}, in row-major order. With no shape, one axis. */
  public static Tensor of(double[] values, long... shape) {
    return Imports.array(values, shape, true);
  }

  /** As {@link #of(double[], long...)}, with exactly this shape. */
  public static Tensor of(double[] values, Shape shape) {
    return Imports.array(values, Shape.lengthsOf(shape), false);
  }

  /** As {@link #of(double[], long...)}, for Kotlin, which does not widen {@code Int}. */
  public static Tensor of(double[] values, int first, int... rest) {
    return of(values, Shape.widen(first, rest));
  }

  /**
   * A {@code COMPLEX64} tensor from the real and the imaginary part of each element in turn. With
   * no shape, one axis.
   */
  public static Tensor ofInterleaved(float[] parts, long... shape) {
    return Imports.interleaved(parts, shape, true);
  }

  /** As {@link #ofInterleaved(float[], long...)}, with exactly this shape. */
  public static Tensor ofInterleaved(float[] parts, Shape shape) {
    return Imports.interleaved(parts, Shape.lengthsOf(shape), false);
  }

  /** As {@link #ofInterleaved(float[], long...)}, for Kotlin, which does not widen {@code Int}. */
  public static Tensor ofInterleaved(float[] parts, int first, int... rest) {
    return ofInterleaved(parts, Shape.widen(first, rest));
  }

  /**
   * A {@code COMPLEX128} tensor from the real and the imaginary part of each element in turn. With
   * no shape, one axis.
   */
  public static Tensor ofInterleaved(double[] parts, long... shape) {
    return Imports.interleaved(parts, shape, true);
  }

  /** As {@link #ofInterleaved(double[], long...)}, with exactly this shape. */
  public static Tensor ofInterleaved(double[] parts, Shape shape) {
    return Imports.interleaved(parts, Shape.lengthsOf(shape), false);
  }

  /** As {@link #ofInterleaved(double[], long...)}, for Kotlin, which does not widen {@code Int}. */
  public static Tensor ofInterleaved(double[] parts, int first, int... rest) {
    return ofInterleaved(parts, Shape.widen(first, rest));
  }

  /** A copy of {@code values} as {@code INT64}, in row-major order. With no shape, one axis. */
  public static Tensor of(long[] values, long... shape) {
    return Imports.array(values, shape, true);
  }

  /** As {@link #of(long[], long...)}, with exactly this shape. */
  public static Tensor of(long[] values, Shape shape) {
    return Imports.array(values, Shape.lengthsOf(shape), false);
  }

  /** As {@link #of(long[], long...)}, for Kotlin, which does not widen {@code Int}. */
  public static Tensor of(long[] values, int first, int... rest) {
    return of(values, Shape.widen(first, rest));
  }

  /** A copy of {@code values} as {@code INT32}, in row-major order. With no shape, one axis. */
  public static Tensor of(int[] values, long... shape) {
    return Imports.array(values, shape, true);
  }

  /** As {@link #of(int[], long...)}, with exactly this shape. */
  public static Tensor of(int[] values, Shape shape) {
    return Imports.array(values, Shape.lengthsOf(shape), false);
  }

  /** As {@link #of(int[], long...)}, for Kotlin, which does not widen {@code Int}. */
  public static Tensor of(int[] values, int first, int... rest) {
    return of(values, Shape.widen(first, rest));
  }

  /** A copy of {@code values} as {@code INT16}, in row-major order. With no shape, one axis. */
  public static Tensor of(short[] values, long... shape) {
    return Imports.array(values, shape, true);
  }

  /** As {@link #of(short[], long...)}, with exactly this shape. */
  public static Tensor of(short[] values, Shape shape) {
    return Imports.array(values, Shape.lengthsOf(shape), false);
  }

  /** As {@link #of(short[], long...)}, for Kotlin, which does not widen {@code Int}. */
  public static Tensor of(short[] values, int first, int... rest) {
    return of(values, Shape.widen(first, rest));
  }

  /**
   * A copy of {@code values} as {@code INT8}, in row-major order. With no shape, one axis. For
   * bytes from 0 to 255, use {@link #of(byte[], DType, long...)} with {@code UINT8}.
   */
  public static Tensor of(byte[] values, long... shape) {
    return Imports.array(values, shape, true);
  }

  /** As {@link #of(byte[], long...)}, with exactly this shape. */
  public static Tensor of(byte[] values, Shape shape) {
    return Imports.array(values, Shape.lengthsOf(shape), false);
  }

  /** As {@link #of(byte[], long...)}, for Kotlin, which does not widen {@code Int}. */
  public static Tensor of(byte[] values, int first, int... rest) {
    return of(values, Shape.widen(first, rest));
  }

  /** A copy of {@code values} as {@code BOOL}, in row-major order. With no shape, one axis. */
  public static Tensor of(boolean[] values, long... shape) {
    return Imports.array(values, shape, true);
  }

  /** As {@link #of(boolean[], long...)}, with exactly this shape. */
  public static Tensor of(boolean[] values, Shape shape) {
    return Imports.array(values, Shape.lengthsOf(shape), false);
  }

  /** As {@link #of(boolean[], long...)}, for Kotlin, which does not widen {@code Int}. */
  public static Tensor of(boolean[] values, int first, int... rest) {
    return of(values, Shape.widen(first, rest));
  }

  /**
   * A copy of raw little-endian elements, such as {@code UINT8} pixels or {@code FLOAT16} weights.
   * With no shape, one axis.
   */
  public static Tensor of(byte[] bytes, DType dtype, long... shape) {
    return Imports.bytes(bytes, dtype, shape, true);
  }

  /** As {@link #of(byte[], DType, long...)}, with exactly this shape. */
  public static Tensor of(byte[] bytes, DType dtype, Shape shape) {
    return Imports.bytes(bytes, dtype, Shape.lengthsOf(shape), false);
  }

  /** As {@link #of(byte[], DType, long...)}, for Kotlin, which does not widen {@code Int}. */
  public static Tensor of(byte[] bytes, DType dtype, int first, int... rest) {
    return of(bytes, dtype, Shape.widen(first, rest));
  }

  /**
   * A copy of the raw elements that start at a buffer's position, in the buffer's byte order. The
   * position does not move. With no shape, one axis of all that remains.
   */
  public static Tensor of(ByteBuffer buffer, DType dtype, long... shape) {
    return Imports.buffer(buffer, dtype, shape, true);
  }

  /** As {@link #of(ByteBuffer, DType, long...)}, with exactly this shape. */
  public static Tensor of(ByteBuffer buffer, DType dtype, Shape shape) {
    return Imports.buffer(buffer, dtype, Shape.lengthsOf(shape), false);
  }

  /** As {@link #of(ByteBuffer, DType, long...)}, for Kotlin, which does not widen {@code Int}. */
  public static Tensor of(ByteBuffer buffer, DType dtype, int first, int... rest) {
    return of(buffer, dtype, Shape.widen(first, rest));
  }

  /**
   * Shares the elements that start at a direct buffer's position, without a copy. With no shape,
   * one axis of all that remains.
   *
   * <p>The tensor and its views keep the buffer from being collected, and are read-only if it is.
   * Its bytes are not charged. Do not free it by hand while they are open. For an arena's memory,
   * {@link io.tensorscope.interop.Segments} prevents that.
   *
   * <p>Java labels every new buffer big-endian, whatever it holds. Give one that holds native data,
   * such as Arrow's, {@code order(ByteOrder.nativeOrder())} first.
   *
   * @throws IllegalArgumentException if the buffer is on the heap, is not in the native byte order,
   *     or does not start at a multiple of the element size; {@code of} copies any buffer
   */
  public static Tensor wrap(ByteBuffer buffer, DType dtype, long... shape) {
    return Imports.wrap(buffer, dtype, shape, true);
  }

  /** As {@link #wrap(ByteBuffer, DType, long...)}, with exactly this shape. */
  public static Tensor wrap(ByteBuffer buffer, DType dtype, Shape shape) {
    return Imports.wrap(buffer, dtype, Shape.lengthsOf(shape), false);
  }

  /** As {@link #wrap(ByteBuffer, DType, long...)}, for Kotlin, which does not widen {@code Int}. */
  public static Tensor wrap(ByteBuffer buffer, DType dtype, int first, int... rest) {
    return wrap(buffer, dtype, Shape.widen(first, rest));
  }

  /**
   * A copy of nested or boxed arrays, such as a {@code float[][]} or a {@code Double[]}, which give
   * the dtype and shape. {@link #asarray} also takes lists.
   *
   * @throws IllegalArgumentException if a row is null, or its length differs from the others'
   */
  public static Tensor of(Object[] nested) {
    return Imports.nested(nested);
  }

  /** An ordinary {@code FLOAT32} tensor of rank 0. */
  public static Tensor scalar(float value) {
    return CreationCalls.full("scalar", value, DType.FLOAT32, new long[0]);
  }

  /** An ordinary {@code FLOAT64} tensor of rank 0. */
  public static Tensor scalar(double value) {
    return CreationCalls.full("scalar", value, DType.FLOAT64, new long[0]);
  }

  /** An ordinary {@code INT64} tensor of rank 0. */
  public static Tensor scalar(long value) {
    return CreationCalls.full("scalar", value, DType.INT64, new long[0]);
  }

  /** An ordinary {@code INT32} tensor of rank 0. */
  public static Tensor scalar(int value) {
    return CreationCalls.full("scalar", value, DType.INT32, new long[0]);
  }

  /** An ordinary {@code BOOL} tensor of rank 0. */
  public static Tensor scalar(boolean value) {
    return CreationCalls.full("scalar", value, DType.BOOL, new long[0]);
  }
}
