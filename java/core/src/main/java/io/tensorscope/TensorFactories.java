package io.tensorscope;

import io.tensorscope.internal.Arguments;
import io.tensorscope.internal.ComplexCalls;
import io.tensorscope.internal.CreationCalls;
import io.tensorscope.internal.ElementwiseCalls;
import io.tensorscope.internal.Imports;
import io.tensorscope.internal.LinalgCalls;
import io.tensorscope.internal.ManipulationCalls;
import java.util.List;

/**
 * Makes tensors from a rule or from other tensors. Call these through {@link Tensor}: {@code
 * Tensor.zeros}.
 */
public abstract sealed class TensorFactories permits Tensor {
  TensorFactories() {}

  /** A tensor of zeros. With no shape, it has rank 0. */
  public static Tensor zeros(DType dtype, long... shape) {
    return CreationCalls.zeros("zeros", dtype, shape);
  }

  /** As {@link #zeros(DType, long...)}. */
  public static Tensor zeros(DType dtype, Shape shape) {
    return zeros(dtype, Shape.lengthsOf(shape));
  }

  /** As {@link #zeros(DType, long...)}, for Kotlin, which does not widen {@code Int}. */
  public static Tensor zeros(DType dtype, int first, int... rest) {
    return zeros(dtype, Shape.widen(first, rest));
  }

  /** As {@link #zeros(DType, long...)}, for Kotlin: a {@code Long} and then {@code Int}s. */
  public static Tensor zeros(DType dtype, long first, int second, int... rest) {
    return zeros(dtype, Shape.join(first, Shape.widen(second, rest)));
  }

  /** As {@link #zeros(DType, long...)}, for Kotlin: an {@code Int} and then {@code Long}s. */
  public static Tensor zeros(DType dtype, int first, long second, long... rest) {
    return zeros(dtype, Shape.join(first, Shape.join(second, rest)));
  }

  /** A tensor of ones. With no shape, it has rank 0. */
  public static Tensor ones(DType dtype, long... shape) {
    return CreationCalls.full("ones", 1, dtype, shape);
  }

  /** As {@link #ones(DType, long...)}. */
  public static Tensor ones(DType dtype, Shape shape) {
    return ones(dtype, Shape.lengthsOf(shape));
  }

  /** As {@link #ones(DType, long...)}, for Kotlin, which does not widen {@code Int}. */
  public static Tensor ones(DType dtype, int first, int... rest) {
    return ones(dtype, Shape.widen(first, rest));
  }

  /** As {@link #ones(DType, long...)}, for Kotlin: a {@code Long} and then {@code Int}s. */
  public static Tensor ones(DType dtype, long first, int second, int... rest) {
    return ones(dtype, Shape.join(first, Shape.widen(second, rest)));
  }

  /** As {@link #ones(DType, long...)}, for Kotlin: an {@code Int} and then {@code Long}s. */
  public static Tensor ones(DType dtype, int first, long second, long... rest) {
    return ones(dtype, Shape.join(first, Shape.join(second, rest)));
  }

  /** A tensor to be filled in. It holds zeros, since old contents never show, and costs no more. */
  public static Tensor empty(DType dtype, long... shape) {
    return CreationCalls.zeros("empty", dtype, shape);
  }

  /** As {@link #empty(DType, long...)}. */
  public static Tensor empty(DType dtype, Shape shape) {
    return empty(dtype, Shape.lengthsOf(shape));
  }

  /** As {@link #empty(DType, long...)}, for Kotlin, which does not widen {@code Int}. */
  public static Tensor empty(DType dtype, int first, int... rest) {
    return empty(dtype, Shape.widen(first, rest));
  }

  /** As {@link #empty(DType, long...)}, for Kotlin: a {@code Long} and then {@code Int}s. */
  public static Tensor empty(DType dtype, long first, int second, int... rest) {
    return empty(dtype, Shape.join(first, Shape.widen(second, rest)));
  }

  /** As {@link #empty(DType, long...)}, for Kotlin: an {@code Int} and then {@code Long}s. */
  public static Tensor empty(DType dtype, int first, long second, long... rest) {
    return empty(dtype, Shape.join(first, Shape.join(second, rest)));
  }

  /** Zeros, with the dtype and shape of {@code x}. */
  public static Tensor zerosLike(Tensor x) {
    return CreationCalls.zeros("zerosLike", dtypeOf("zerosLike", x), x.shape().toArray());
  }

  /** Ones, with the dtype and shape of {@code x}. */
  public static Tensor onesLike(Tensor x) {
    return CreationCalls.full("onesLike", 1, dtypeOf("onesLike", x), x.shape().toArray());
  }

  /** As {@link #empty(DType, long...)}, with the dtype and shape of {@code x}. */
  public static Tensor emptyLike(Tensor x) {
    return CreationCalls.zeros("emptyLike", dtypeOf("emptyLike", x), x.shape().toArray());
  }

  /** A tensor whose every element is {@code value}. */
  public static Tensor full(DType dtype, Shape shape, double value) {
    return CreationCalls.full("full", value, dtype, Shape.lengthsOf(shape));
  }

  /** A tensor with the dtype and shape of {@code x}, whose every element is {@code value}. */
  public static Tensor fullLike(Tensor x, double value) {
    return CreationCalls.full("fullLike", value, dtypeOf("fullLike", x), x.shape().toArray());
  }

  /**
   * A tensor whose every element is {@code value}. A value that an integer dtype cannot hold is an
   * argument error.
   */
  public static Tensor full(DType dtype, Shape shape, long value) {
    return CreationCalls.full("full", value, dtype, Shape.lengthsOf(shape));
  }

  /** A tensor with the dtype and shape of {@code x}, whose every element is {@code value}. */
  public static Tensor fullLike(Tensor x, long value) {
    return CreationCalls.full("fullLike", value, dtypeOf("fullLike", x), x.shape().toArray());
  }

  /** A tensor whose every element is {@code value}. */
  public static Tensor full(DType dtype, Shape shape, boolean value) {
    return CreationCalls.full("full", value, dtype, Shape.lengthsOf(shape));
  }

  /** A tensor with the dtype and shape of {@code x}, whose every element is {@code value}. */
  public static Tensor fullLike(Tensor x, boolean value) {
    return CreationCalls.full("fullLike", value, dtypeOf("fullLike", x), x.shape().toArray());
  }

  /** As {@link #full(DType, Shape, double)}, for Kotlin, which does not widen {@code Float}. */
  public static Tensor full(DType dtype, Shape shape, float value) {
    return full(dtype, shape, (double) value);
  }

  /** As {@link #full(DType, Shape, long)}, for Kotlin, which does not widen {@code Int}. */
  public static Tensor full(DType dtype, Shape shape, int value) {
    return full(dtype, shape, (long) value);
  }

  /** As {@link #fullLike(Tensor, double)}, for Kotlin, which does not widen {@code Float}. */
  public static Tensor fullLike(Tensor x, float value) {
    return fullLike(x, (double) value);
  }

  /** As {@link #fullLike(Tensor, long)}, for Kotlin, which does not widen {@code Int}. */
  public static Tensor fullLike(Tensor x, int value) {
    return fullLike(x, (long) value);
  }

  /** The {@code INT64} values from 0 up to but not including {@code stop}. */
  public static Tensor arange(long stop) {
    return arange(0, stop, 1);
  }

  /** The {@code INT64} values from {@code start} up to but not including {@code stop}. */
  public static Tensor arange(long start, long stop) {
    return arange(start, stop, 1);
  }

  /** The {@code INT64} values from {@code start} towards {@code stop}, which is left out. */
  public static Tensor arange(long start, long stop, long step) {
    return arange(DType.INT64, start, stop, step);
  }

  /** The whole numbers from 0 up to but not including {@code stop}, as {@code FLOAT64}. */
  public static Tensor arange(double stop) {
    return arange(0, stop, 1);
  }

  /**
   * The {@code FLOAT64} values, 1 apart, from {@code start} up to but not including {@code stop}.
   */
  public static Tensor arange(double start, double stop) {
    return arange(start, stop, 1);
  }

  /** The {@code FLOAT64} values from {@code start} towards {@code stop}, which is left out. */
  public static Tensor arange(double start, double stop, double step) {
    return arange(DType.FLOAT64, start, stop, step);
  }

  /** The values from {@code start} towards {@code stop}, which is left out, in a given dtype. */
  public static Tensor arange(DType dtype, long start, long stop, long step) {
    return CreationCalls.arange(start, stop, step, dtype);
  }

  /** The values from {@code start} towards {@code stop}, which is left out, in a given dtype. */
  public static Tensor arange(DType dtype, double start, double stop, double step) {
    return CreationCalls.arange(start, stop, step, dtype);
  }

  /** As {@link #arange(long)}, for Kotlin, which does not widen {@code Int}. */
  public static Tensor arange(int stop) {
    return arange((long) stop);
  }

  /** As {@link #arange(long, long)}, for Kotlin, which does not widen {@code Int}. */
  public static Tensor arange(int start, int stop) {
    return arange((long) start, (long) stop);
  }

  /** As {@link #arange(long, long, long)}, for Kotlin, which does not widen {@code Int}. */
  public static Tensor arange(int start, int stop, int step) {
    return arange((long) start, (long) stop, (long) step);
  }

  /** As {@link #arange(DType, long, long, long)}, for Kotlin, which does not widen {@code Int}. */
  public static Tensor arange(DType dtype, int start, int stop, int step) {
    return arange(dtype, (long) start, (long) stop, (long) step);
  }

  /** {@code count} evenly spaced {@code FLOAT64} values, from {@code start} to {@code stop}. */
  public static Tensor linspace(double start, double stop, long count) {
    return linspace(DType.FLOAT64, start, stop, count, true);
  }

  /**
   * {@code count} evenly spaced values from {@code start}. The last is {@code stop} if {@code
   * endpoint}, and otherwise one step short of it. For an integer dtype they are rounded down.
   */
  public static Tensor linspace(
      DType dtype, double start, double stop, long count, boolean endpoint) {
    return CreationCalls.linspace(start, stop, count, endpoint, dtype);
  }

  /** As {@link #linspace(double, double, long)}, for Kotlin, which does not widen {@code Int}. */
  public static Tensor linspace(double start, double stop, int count) {
    return linspace(start, stop, (long) count);
  }

  /**
   * As {@link #linspace(DType, double, double, long, boolean)}, for Kotlin, which does not widen
   * {@code Int}.
   */
  public static Tensor linspace(
      DType dtype, double start, double stop, int count, boolean endpoint) {
    return linspace(dtype, start, stop, (long) count, endpoint);
  }

  /** As {@link #linspace(double, double, long)}, for Kotlin, between two {@code Int}s. */
  public static Tensor linspace(int start, int stop, int count) {
    return linspace((double) start, (double) stop, count);
  }

  /** The identity matrix. */
  public static Tensor eye(DType dtype, long size) {
    return eye(dtype, size, size, 0);
  }

  /** A matrix with ones on diagonal {@code k}, which is above the main one if positive. */
  public static Tensor eye(DType dtype, long rows, long columns, long k) {
    return CreationCalls.eye(dtype, rows, columns, k);
  }

  /** As {@link #eye(DType, long)}, for Kotlin, which does not widen {@code Int}. */
  public static Tensor eye(DType dtype, int size) {
    return eye(dtype, (long) size);
  }

  /** As {@link #eye(DType, long, long, long)}, for Kotlin, which does not widen {@code Int}. */
  public static Tensor eye(DType dtype, int rows, int columns, int k) {
    return eye(dtype, (long) rows, (long) columns, (long) k);
  }

  /** Coordinate grids with {@link GridIndexing#XY}, which is NumPy's default. */
  public static List<Tensor> meshgrid(Tensor... coordinates) {
    return meshgrid(GridIndexing.XY, coordinates);
  }

  /**
   * For each vector, a new tensor that has its values along one axis, repeated along the others.
   */
  public static List<Tensor> meshgrid(GridIndexing indexing, Tensor... coordinates) {
    boolean cartesian = Arguments.present("meshgrid", "indexing", indexing) == GridIndexing.XY;
    return List.of(CreationCalls.meshgrid(coordinates, cartesian));
  }

  /**
   * A copy of a number or a boolean, or of lists and arrays, nested to any depth, of those or of
   * tensors. From a tensor alone it makes a view, which belongs to the current scope.
   *
   * <p>The elements give the dtype, so a {@code List<float[]>} is {@code FLOAT32}. Mixed ones
   * promote as tensors do, and an empty list is {@code FLOAT64}.
   *
   * @throws IllegalArgumentException if a part is null or of another type, or if rows differ in
   *     length
   */
  public static Tensor asarray(Object value) {
    return Imports.anything(value);
  }

  /** Joins tensors along their first axis. */
  public static Tensor concat(Tensor... tensors) {
    return ManipulationCalls.concat(tensors, 0);
  }

  /** Joins tensors along an axis, in their common dtype. Their other axes must agree. */
  public static Tensor concat(List<Tensor> tensors, int axis) {
    return ManipulationCalls.concat(toArray(tensors), axis);
  }

  /** Joins tensors of one shape along a new first axis. */
  public static Tensor stack(Tensor... tensors) {
    return ManipulationCalls.stack(tensors, 0);
  }

  /** Joins tensors of one shape along a new axis, in their common dtype. */
  public static Tensor stack(List<Tensor> tensors, int axis) {
    return ManipulationCalls.stack(toArray(tensors), axis);
  }

  /** Read-only views of the tensors, all in the shape that they broadcast to. */
  public static List<Tensor> broadcastArrays(Tensor... tensors) {
    return List.of(ManipulationCalls.broadcastArrays(tensors));
  }

  /**
   * Sums products as NumPy's subscripts say: {@code einsum("bij,bjk->bik", a, b)}. Operands are
   * multiplied in pairs, in an order that keeps the work small. With one operand and nothing to
   * sum, the result is a view.
   */
  public static Tensor einsum(String subscripts, Tensor... operands) {
    return LinalgCalls.einsum(subscripts, operands);
  }

  /**
   * The complex numbers with these parts, which broadcast. They are {@code COMPLEX64} if the parts
   * promote to a float of at most 32 bits, and otherwise {@code COMPLEX128}.
   */
  public static Tensor complex(Tensor real, Tensor imag) {
    return ComplexCalls.complex(real, imag);
  }

  /** One complex number, with rank 0 and a complex dtype. */
  public static Tensor complex(DType dtype, double real, double imag) {
    return ComplexCalls.scalar("complex", real, imag, dtype);
  }

  /**
   * Takes {@code ifTrue} where {@code condition} is not zero, and {@code ifFalse} elsewhere. All
   * three broadcast, and the two choices promote. As in NumPy, an integer scalar that the result's
   * dtype cannot hold wraps around here.
   */
  public static Tensor where(Tensor condition, Tensor ifTrue, Tensor ifFalse) {
    return ElementwiseCalls.select("where", condition, ifTrue, ifFalse);
  }

  /** As {@link #where(Tensor, Tensor, Tensor)}, with an integer scalar for false. */
  public static Tensor where(Tensor condition, Tensor ifTrue, long ifFalse) {
    return ElementwiseCalls.selectElseScalar("where", condition, ifTrue, ifFalse);
  }

  /** As {@link #where(Tensor, Tensor, Tensor)}, with a floating-point scalar for false. */
  public static Tensor where(Tensor condition, Tensor ifTrue, double ifFalse) {
    return ElementwiseCalls.selectElseScalar("where", condition, ifTrue, ifFalse);
  }

  /** As {@link #where(Tensor, Tensor, Tensor)}, with a boolean scalar for false. */
  public static Tensor where(Tensor condition, Tensor ifTrue, boolean ifFalse) {
    return ElementwiseCalls.selectElseScalar("where", condition, ifTrue, ifFalse);
  }

  /** As {@link #where(Tensor, Tensor, Tensor)}, with an integer scalar for true. */
  public static Tensor where(Tensor condition, long ifTrue, Tensor ifFalse) {
    return ElementwiseCalls.selectScalarElse("where", condition, ifTrue, ifFalse);
  }

  /** As {@link #where(Tensor, Tensor, Tensor)}, with a floating-point scalar for true. */
  public static Tensor where(Tensor condition, double ifTrue, Tensor ifFalse) {
    return ElementwiseCalls.selectScalarElse("where", condition, ifTrue, ifFalse);
  }

  /** As {@link #where(Tensor, Tensor, Tensor)}, with a boolean scalar for true. */
  public static Tensor where(Tensor condition, boolean ifTrue, Tensor ifFalse) {
    return ElementwiseCalls.selectScalarElse("where", condition, ifTrue, ifFalse);
  }

  /** As {@link #where(Tensor, Tensor, Tensor)}, with two scalars. The result is {@code int64}. */
  public static Tensor where(Tensor condition, long ifTrue, long ifFalse) {
    return ElementwiseCalls.selectScalars("where", condition, ifTrue, ifFalse);
  }

  /** As {@link #where(Tensor, Tensor, Tensor)}, with two scalars. The result is {@code float64}. */
  public static Tensor where(Tensor condition, double ifTrue, double ifFalse) {
    return ElementwiseCalls.selectScalars("where", condition, ifTrue, ifFalse);
  }

  private static DType dtypeOf(String op, Tensor x) {
    return Arguments.present(op, "x", x).state.open(op).dtype();
  }

  private static Tensor[] toArray(List<Tensor> tensors) {
    return tensors == null ? null : tensors.toArray(new Tensor[0]);
  }
}
