package io.tensorscope;

import io.tensorscope.internal.BinaryOp;
import io.tensorscope.internal.ElementwiseCalls;
import io.tensorscope.internal.UnaryOp;

/**
 * Elementwise comparisons and tests. Each returns a new row-major tensor of {@code bool}.
 *
 * <p>Integers are compared by value, whatever their dtypes, and with any scalar. Every comparison
 * with NaN but {@code notEqual} is false. Broadcasting and scalars are as in {@link ArithmeticOps}.
 */
public sealed interface ComparisonOps permits Tensor {
  /** Whether each pair of elements is equal. {@link Object#equals} compares identity. */
  default Tensor equal(Tensor other) {
    return ElementwiseCalls.binary(BinaryOp.EQUAL, (Tensor) this, other);
  }

  /** As {@link #equal(Tensor)}, with an integer scalar. */
  default Tensor equal(long other) {
    return ElementwiseCalls.binaryScalar(BinaryOp.EQUAL, (Tensor) this, other);
  }

  /** As {@link #equal(Tensor)}, with a floating-point scalar. */
  default Tensor equal(double other) {
    return ElementwiseCalls.binaryScalar(BinaryOp.EQUAL, (Tensor) this, other);
  }

  /** As {@link #equal(Tensor)}, with a boolean scalar. */
  default Tensor equal(boolean other) {
    return ElementwiseCalls.binaryScalar(BinaryOp.EQUAL, (Tensor) this, other);
  }

  /** Whether each pair of elements differs. */
  default Tensor notEqual(Tensor other) {
    return ElementwiseCalls.binary(BinaryOp.NOT_EQUAL, (Tensor) this, other);
  }

  /** As {@link #notEqual(Tensor)}, with an integer scalar. */
  default Tensor notEqual(long other) {
    return ElementwiseCalls.binaryScalar(BinaryOp.NOT_EQUAL, (Tensor) this, other);
  }

  /** As {@link #notEqual(Tensor)}, with a floating-point scalar. */
  default Tensor notEqual(double other) {
    return ElementwiseCalls.binaryScalar(BinaryOp.NOT_EQUAL, (Tensor) this, other);
  }

  /** As {@link #notEqual(Tensor)}, with a boolean scalar. */
  default Tensor notEqual(boolean other) {
    return ElementwiseCalls.binaryScalar(BinaryOp.NOT_EQUAL, (Tensor) this, other);
  }

  /** Whether {@code this < other}, for each pair of elements. */
  default Tensor less(Tensor other) {
    return ElementwiseCalls.binary(BinaryOp.LESS, (Tensor) this, other);
  }

  /** As {@link #less(Tensor)}, with an integer scalar. */
  default Tensor less(long other) {
    return ElementwiseCalls.binaryScalar(BinaryOp.LESS, (Tensor) this, other);
  }

  /** As {@link #less(Tensor)}, with a floating-point scalar. */
  default Tensor less(double other) {
    return ElementwiseCalls.binaryScalar(BinaryOp.LESS, (Tensor) this, other);
  }

  /** Whether {@code this <= other}, for each pair of elements. */
  default Tensor lessEqual(Tensor other) {
    return ElementwiseCalls.binary(BinaryOp.LESS_EQUAL, (Tensor) this, other);
  }

  /** As {@link #lessEqual(Tensor)}, with an integer scalar. */
  default Tensor lessEqual(long other) {
    return ElementwiseCalls.binaryScalar(BinaryOp.LESS_EQUAL, (Tensor) this, other);
  }

  /** As {@link #lessEqual(Tensor)}, with a floating-point scalar. */
  default Tensor lessEqual(double other) {
    return ElementwiseCalls.binaryScalar(BinaryOp.LESS_EQUAL, (Tensor) this, other);
  }

  /** Whether {@code this > other}, for each pair of elements. */
  default Tensor greater(Tensor other) {
    return ElementwiseCalls.binary(BinaryOp.GREATER, (Tensor) this, other);
  }

  /** As {@link #greater(Tensor)}, with an integer scalar. */
  default Tensor greater(long other) {
    return ElementwiseCalls.binaryScalar(BinaryOp.GREATER, (Tensor) this, other);
  }

  /** As {@link #greater(Tensor)}, with a floating-point scalar. */
  default Tensor greater(double other) {
    return ElementwiseCalls.binaryScalar(BinaryOp.GREATER, (Tensor) this, other);
  }

  /** Whether {@code this >= other}, for each pair of elements. */
  default Tensor greaterEqual(Tensor other) {
    return ElementwiseCalls.binary(BinaryOp.GREATER_EQUAL, (Tensor) this, other);
  }

  /** As {@link #greaterEqual(Tensor)}, with an integer scalar. */
  default Tensor greaterEqual(long other) {
    return ElementwiseCalls.binaryScalar(BinaryOp.GREATER_EQUAL, (Tensor) this, other);
  }

  /** As {@link #greaterEqual(Tensor)}, with a floating-point scalar. */
  default Tensor greaterEqual(double other) {
    return ElementwiseCalls.binaryScalar(BinaryOp.GREATER_EQUAL, (Tensor) this, other);
  }

  /** As {@link #isClose(Tensor, double, double)}, with NumPy's tolerances: 1e-5 and 1e-8. */
  default Tensor isClose(Tensor expected) {
    return isClose(expected, 1e-5, 1e-8);
  }

  /** As {@link #isClose(Tensor, double, double, boolean)}, where NaN is close to nothing. */
  default Tensor isClose(Tensor expected, double relative, double absolute) {
    return isClose(expected, relative, absolute, false);
  }

  /**
   * Whether {@code |this - expected| <= absolute + relative * |expected|}, for each pair of
   * elements. An infinity is close only to itself, and NaN to NaN only if {@code equalNan}.
   */
  default Tensor isClose(Tensor expected, double relative, double absolute, boolean equalNan) {
    return ElementwiseCalls.isClose((Tensor) this, expected, relative, absolute, equalNan);
  }

  /** As {@link #allClose(Tensor, double, double)}, with NumPy's tolerances: 1e-5 and 1e-8. */
  default boolean allClose(Tensor expected) {
    return allClose(expected, 1e-5, 1e-8);
  }

  /** As {@link #allClose(Tensor, double, double, boolean)}, where NaN is close to nothing. */
  default boolean allClose(Tensor expected, double relative, double absolute) {
    return allClose(expected, relative, absolute, false);
  }

  /** Whether {@link #isClose(Tensor, double, double, boolean)} holds for every pair. */
  default boolean allClose(Tensor expected, double relative, double absolute, boolean equalNan) {
    return ElementwiseCalls.allClose((Tensor) this, expected, relative, absolute, equalNan);
  }

  /** Whether each element is neither infinite nor NaN. */
  default Tensor isfinite() {
    return ElementwiseCalls.unary(UnaryOp.ISFINITE, (Tensor) this);
  }

  /** Whether each element is an infinity. */
  default Tensor isinf() {
    return ElementwiseCalls.unary(UnaryOp.ISINF, (Tensor) this);
  }

  /** Whether each element is NaN. */
  default Tensor isnan() {
    return ElementwiseCalls.unary(UnaryOp.ISNAN, (Tensor) this);
  }

  /** Whether each element has its sign bit set, as -0.0 has. */
  default Tensor signbit() {
    return ElementwiseCalls.unary(UnaryOp.SIGNBIT, (Tensor) this);
  }
}
