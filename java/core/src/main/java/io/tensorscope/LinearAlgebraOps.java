package io.tensorscope;

import io.tensorscope.internal.Arguments;
import io.tensorscope.internal.LinalgCalls;

/**
 * Matrix products and their relatives. Operands of different dtypes are promoted, integers wrap
 * around, and half floats are summed as {@code FLOAT32}. No result depends on the number of
 * threads. Negative axes count from the end.
 */
public sealed interface LinearAlgebraOps permits Tensor {
  /**
   * The matrix product over the last two axes; the others broadcast. A tensor with one axis counts
   * as a row on the left and as a column on the right, and adds no axis to the result.
   *
   * <p>Neither operand is copied, whatever its layout, so {@code a.matmul(b.transpose())} takes
   * only its result and under 1 MiB for each thread. As in NumPy, {@code BFLOAT16} operands give a
   * {@code FLOAT32} result.
   */
  default Tensor matmul(Tensor other) {
    return LinalgCalls.matmul((Tensor) this, other);
  }

  /**
   * The dot product along the last axis, with this tensor conjugated; the other axes broadcast. Its
   * dtype is that of a matmul.
   */
  default Tensor vecdot(Tensor other) {
    return vecdot(other, -1);
  }

  /** As {@link #vecdot(Tensor)}, along {@code axis} of each operand. */
  default Tensor vecdot(Tensor other, int axis) {
    return LinalgCalls.vecdot((Tensor) this, other, axis);
  }

  /** As {@link #tensordot(Tensor, int)} over two axes. */
  default Tensor tensordot(Tensor other) {
    return tensordot(other, 2);
  }

  /**
   * The sum of products over the last {@code count} axes of this tensor and the first {@code count}
   * of the other. The result has the remaining axes of this tensor, and then those of the other.
   */
  default Tensor tensordot(Tensor other, int count) {
    return LinalgCalls.tensordot((Tensor) this, other, count);
  }

  /** As {@link #tensordot(Tensor, int)}, pairing {@code axes[i]} with {@code otherAxes[i]}. */
  default Tensor tensordot(Tensor other, int[] axes, int[] otherAxes) {
    return LinalgCalls.tensordotAxes("tensordot", (Tensor) this, other, axes, otherAxes);
  }

  /** The matrix of the products of each element with each of the other's. Both are flattened. */
  default Tensor outer(Tensor other) {
    return LinalgCalls.outer((Tensor) this, other);
  }

  /** A view with the last two axes exchanged. */
  default Tensor matrixTranspose() {
    return LinalgCalls.matrixTranspose((Tensor) this);
  }

  /** As {@link #diagonal(long, int, int)} for the main diagonal of the first two axes. */
  default Tensor diagonal() {
    return diagonal(0);
  }

  /** As {@link #diagonal(long, int, int)} for the first two axes, as in {@code numpy.diagonal}. */
  default Tensor diagonal(long offset) {
    return diagonal(offset, 0, 1);
  }

  /**
   * A read-only view of the elements at {@code i} on {@code axis1} and {@code i + offset} on {@code
   * axis2}. Those two axes go, and the diagonal becomes the last.
   */
  default Tensor diagonal(long offset, int axis1, int axis2) {
    return LinalgCalls.diagonal((Tensor) this, offset, axis1, axis2);
  }

  /** As {@link #diag(long)} for the main diagonal. */
  default Tensor diag() {
    return diag(0);
  }

  /**
   * For a vector, the square matrix that has it on diagonal {@code k} and zeros elsewhere. For a
   * matrix, its {@link #diagonal(long)}.
   */
  default Tensor diag(long k) {
    return LinalgCalls.diag((Tensor) this, k);
  }

  /** The Kronecker product: a copy of {@code other} for each element, multiplied by it. */
  default Tensor kron(Tensor other) {
    return LinalgCalls.kron((Tensor) this, other);
  }

  /** The sum along {@link #diagonal()}. */
  default Tensor trace() {
    return trace(0);
  }

  /** The sum along {@link #diagonal(long)}. */
  default Tensor trace(long offset) {
    return trace(offset, 0, 1);
  }

  /** The sum along {@link #diagonal(long, int, int)}. Integers are widened to 64 bits. */
  default Tensor trace(long offset, int axis1, int axis2) {
    return LinalgCalls.trace((Tensor) this, offset, axis1, axis2);
  }

  /** The Euclidean length over the given axes. With none, it is over all of them. */
  default Tensor vectorNorm(int... axes) {
    return vectorNorm(Axes.orAll(axes));
  }

  /** The Euclidean length over the given axes. */
  default Tensor vectorNorm(Axes axes) {
    return vectorNorm(axes, 2);
  }

  /**
   * {@code sum(abs(x) ^ order) ^ (1 / order)} over the given axes. Order 0 counts the elements that
   * are not zero, and the two infinities give the greatest and the least absolute value.
   *
   * <p>As in NumPy, the result is {@code FLOAT64} unless this is {@code FLOAT16} or {@code
   * FLOAT32}.
   */
  default Tensor vectorNorm(Axes axes, double order) {
    return LinalgCalls.vectorNorm((Tensor) this, axes, order);
  }

  /** The Frobenius norm of each matrix in the last two axes. */
  default Tensor matrixNorm() {
    return matrixNorm(MatrixNorm.FROBENIUS);
  }

  /**
   * A norm of each matrix in the last two axes, with the dtype of a {@link #vectorNorm(Axes,
   * double) vector norm}. As in NumPy, those made of singular values refuse {@code FLOAT16} and
   * NaN.
   */
  default Tensor matrixNorm(MatrixNorm norm) {
    return matrixNorm(norm, false);
  }

  /** As {@link #matrixNorm(MatrixNorm)}, optionally keeping the two axes with length 1. */
  default Tensor matrixNorm(MatrixNorm norm, boolean keepDims) {
    int code = Arguments.present("matrixNorm", "norm", norm).ordinal();
    return LinalgCalls.matrixNorm((Tensor) this, code, keepDims);
  }
}
