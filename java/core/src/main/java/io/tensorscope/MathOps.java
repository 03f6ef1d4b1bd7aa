package io.tensorscope;

import io.tensorscope.internal.BinaryOp;
import io.tensorscope.internal.ElementwiseCalls;
import io.tensorscope.internal.UnaryOp;

/**
 * Elementwise mathematical functions. Each returns a new row-major tensor.
 *
 * <p>A float tensor keeps its dtype. Apart from rounding, integers give the float that NumPy
 * chooses: {@code float16} for {@code bool} and 8 bits, {@code float32} for 16, and {@code float64}
 * beyond. An element outside a function's domain gives NaN, never an exception. Angles are in
 * radians. Broadcasting, scalars and {@code reverse} methods are as in {@link ArithmeticOps}.
 */
public sealed interface MathOps permits Tensor {
  /** Rounds up. Integers stay as they are. */
  default Tensor ceil() {
    return ElementwiseCalls.unary(UnaryOp.CEIL, (Tensor) this);
  }

  /** Rounds down. Integers stay as they are. */
  default Tensor floor() {
    return ElementwiseCalls.unary(UnaryOp.FLOOR, (Tensor) this);
  }

  /** Rounds towards zero. Integers stay as they are. */
  default Tensor trunc() {
    return ElementwiseCalls.unary(UnaryOp.TRUNC, (Tensor) this);
  }

  /** Rounds to the nearest whole number, with ties to the even one. Integers stay as they are. */
  default Tensor round() {
    return ElementwiseCalls.unary(UnaryOp.ROUND, (Tensor) this);
  }

  /** The square root. */
  default Tensor sqrt() {
    return ElementwiseCalls.unary(UnaryOp.SQRT, (Tensor) this);
  }

  /** The exponential. */
  default Tensor exp() {
    return ElementwiseCalls.unary(UnaryOp.EXP, (Tensor) this);
  }

  /** {@code exp(x) - 1}, accurate near zero. */
  default Tensor expm1() {
    return ElementwiseCalls.unary(UnaryOp.EXPM1, (Tensor) this);
  }

  /** The natural logarithm. */
  default Tensor log() {
    return ElementwiseCalls.unary(UnaryOp.LOG, (Tensor) this);
  }

  /** {@code log(1 + x)}, accurate near zero. */
  default Tensor log1p() {
    return ElementwiseCalls.unary(UnaryOp.LOG1P, (Tensor) this);
  }

  /** The logarithm to base 2. */
  default Tensor log2() {
    return ElementwiseCalls.unary(UnaryOp.LOG2, (Tensor) this);
  }

  /** The logarithm to base 10. */
  default Tensor log10() {
    return ElementwiseCalls.unary(UnaryOp.LOG10, (Tensor) this);
  }

  /** The error function. */
  default Tensor erf() {
    return ElementwiseCalls.unary(UnaryOp.ERF, (Tensor) this);
  }

  /** The sine. */
  default Tensor sin() {
    return ElementwiseCalls.unary(UnaryOp.SIN, (Tensor) this);
  }

  /** The cosine. */
  default Tensor cos() {
    return ElementwiseCalls.unary(UnaryOp.COS, (Tensor) this);
  }

  /** The tangent. */
  default Tensor tan() {
    return ElementwiseCalls.unary(UnaryOp.TAN, (Tensor) this);
  }

  /** The inverse sine, from -pi/2 to pi/2. */
  default Tensor asin() {
    return ElementwiseCalls.unary(UnaryOp.ASIN, (Tensor) this);
  }

  /** The inverse cosine, from 0 to pi. */
  default Tensor acos() {
    return ElementwiseCalls.unary(UnaryOp.ACOS, (Tensor) this);
  }

  /** The inverse tangent, from -pi/2 to pi/2. */
  default Tensor atan() {
    return ElementwiseCalls.unary(UnaryOp.ATAN, (Tensor) this);
  }

  /** The hyperbolic sine. */
  default Tensor sinh() {
    return ElementwiseCalls.unary(UnaryOp.SINH, (Tensor) this);
  }

  /** The hyperbolic cosine. */
  default Tensor cosh() {
    return ElementwiseCalls.unary(UnaryOp.COSH, (Tensor) this);
  }

  /** The hyperbolic tangent. */
  default Tensor tanh() {
    return ElementwiseCalls.unary(UnaryOp.TANH, (Tensor) this);
  }

  /** The inverse hyperbolic sine. */
  default Tensor asinh() {
    return ElementwiseCalls.unary(UnaryOp.ASINH, (Tensor) this);
  }

  /** The inverse hyperbolic cosine. */
  default Tensor acosh() {
    return ElementwiseCalls.unary(UnaryOp.ACOSH, (Tensor) this);
  }

  /** The inverse hyperbolic tangent. */
  default Tensor atanh() {
    return ElementwiseCalls.unary(UnaryOp.ATANH, (Tensor) this);
  }

  /** The angle of the point {@code (x, this)}, from -pi to pi. */
  default Tensor atan2(Tensor x) {
    return ElementwiseCalls.binary(BinaryOp.ATAN2, (Tensor) this, x);
  }

  /** As {@link #atan2(Tensor)}, with an integer scalar. */
  default Tensor atan2(long x) {
    return ElementwiseCalls.binaryScalar(BinaryOp.ATAN2, (Tensor) this, x);
  }

  /** As {@link #atan2(Tensor)}, with a floating-point scalar. */
  default Tensor atan2(double x) {
    return ElementwiseCalls.binaryScalar(BinaryOp.ATAN2, (Tensor) this, x);
  }

  /** As {@link #atan2(Tensor)}, with an integer scalar on the left: {@code atan2(y, this)}. */
  default Tensor reverseAtan2(long y) {
    return ElementwiseCalls.reverse("reverseAtan2", BinaryOp.ATAN2, (Tensor) this, y);
  }

  /**
   * As {@link #atan2(Tensor)}, with a floating-point scalar on the left: {@code atan2(y, this)}.
   */
  default Tensor reverseAtan2(double y) {
    return ElementwiseCalls.reverse("reverseAtan2", BinaryOp.ATAN2, (Tensor) this, y);
  }

  /** {@code sqrt(this * this + other * other)}, without overflow on the way. */
  default Tensor hypot(Tensor other) {
    return ElementwiseCalls.binary(BinaryOp.HYPOT, (Tensor) this, other);
  }

  /** As {@link #hypot(Tensor)}, with an integer scalar. */
  default Tensor hypot(long other) {
    return ElementwiseCalls.binaryScalar(BinaryOp.HYPOT, (Tensor) this, other);
  }

  /** As {@link #hypot(Tensor)}, with a floating-point scalar. */
  default Tensor hypot(double other) {
    return ElementwiseCalls.binaryScalar(BinaryOp.HYPOT, (Tensor) this, other);
  }

  /** {@code log(exp(this) + exp(other))}, without overflow on the way. */
  default Tensor logaddexp(Tensor other) {
    return ElementwiseCalls.binary(BinaryOp.LOGADDEXP, (Tensor) this, other);
  }

  /** As {@link #logaddexp(Tensor)}, with an integer scalar. */
  default Tensor logaddexp(long other) {
    return ElementwiseCalls.binaryScalar(BinaryOp.LOGADDEXP, (Tensor) this, other);
  }

  /** As {@link #logaddexp(Tensor)}, with a floating-point scalar. */
  default Tensor logaddexp(double other) {
    return ElementwiseCalls.binaryScalar(BinaryOp.LOGADDEXP, (Tensor) this, other);
  }

  /** This tensor's magnitudes with the signs of {@code sign}. */
  default Tensor copysign(Tensor sign) {
    return ElementwiseCalls.binary(BinaryOp.COPYSIGN, (Tensor) this, sign);
  }

  /** As {@link #copysign(Tensor)}, with an integer scalar. */
  default Tensor copysign(long sign) {
    return ElementwiseCalls.binaryScalar(BinaryOp.COPYSIGN, (Tensor) this, sign);
  }

  /** As {@link #copysign(Tensor)}, with a floating-point scalar. */
  default Tensor copysign(double sign) {
    return ElementwiseCalls.binaryScalar(BinaryOp.COPYSIGN, (Tensor) this, sign);
  }

  /**
   * As {@link #copysign(Tensor)}, with an integer scalar on the left: {@code copysign(magnitude,
   * this)}.
   */
  default Tensor reverseCopysign(long magnitude) {
    return ElementwiseCalls.reverse("reverseCopysign", BinaryOp.COPYSIGN, (Tensor) this, magnitude);
  }

  /**
   * As {@link #copysign(Tensor)}, with a floating-point scalar on the left: {@code
   * copysign(magnitude, this)}.
   */
  default Tensor reverseCopysign(double magnitude) {
    return ElementwiseCalls.reverse("reverseCopysign", BinaryOp.COPYSIGN, (Tensor) this, magnitude);
  }

  /** The float next to each element, in the direction of {@code towards}. */
  default Tensor nextafter(Tensor towards) {
    return ElementwiseCalls.binary(BinaryOp.NEXTAFTER, (Tensor) this, towards);
  }

  /** As {@link #nextafter(Tensor)}, with an integer scalar. */
  default Tensor nextafter(long towards) {
    return ElementwiseCalls.binaryScalar(BinaryOp.NEXTAFTER, (Tensor) this, towards);
  }

  /** As {@link #nextafter(Tensor)}, with a floating-point scalar. */
  default Tensor nextafter(double towards) {
    return ElementwiseCalls.binaryScalar(BinaryOp.NEXTAFTER, (Tensor) this, towards);
  }

  /**
   * As {@link #nextafter(Tensor)}, with an integer scalar on the left: {@code nextafter(start,
   * this)}.
   */
  default Tensor reverseNextafter(long start) {
    return ElementwiseCalls.reverse("reverseNextafter", BinaryOp.NEXTAFTER, (Tensor) this, start);
  }

  /**
   * As {@link #nextafter(Tensor)}, with a floating-point scalar on the left: {@code
   * nextafter(start, this)}.
   */
  default Tensor reverseNextafter(double start) {
    return ElementwiseCalls.reverse("reverseNextafter", BinaryOp.NEXTAFTER, (Tensor) this, start);
  }
}
