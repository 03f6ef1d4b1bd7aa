package io.tensorscope;

import io.tensorscope.internal.BinaryOp;
import io.tensorscope.internal.ElementwiseCalls;
import io.tensorscope.internal.UnaryOp;

/**
 * Elementwise arithmetic. Each op returns a new row-major tensor.
 *
 * <p>Two tensors broadcast against each other and promote to a common dtype, as in NumPy 2.
 * Integers wrap around on overflow. An op that NumPy does not define for a dtype throws {@link
 * IllegalArgumentException}.
 *
 * <p>A Java scalar is weak, like a Python one: {@code floats.multiply(0.5)} keeps the tensor's
 * dtype, and so does {@code bytes.add(1)}. Only a scalar of a higher kind changes it: a {@code
 * double} takes integers to {@code float64}, and a {@code long} takes {@code bool} to {@code
 * int64}. A {@code long} that an integer result's dtype cannot hold is refused.
 *
 * <p>Where the order matters, a {@code reverse} method puts the scalar on the left: {@code
 * x.reverseSubtract(1.0)} is {@code 1.0 - x}.
 */
public sealed interface ArithmeticOps permits Tensor {
  /** The sum. On two {@code bool} tensors it is their logical or. */
  default Tensor add(Tensor other) {
    return ElementwiseCalls.binary(BinaryOp.ADD, (Tensor) this, other);
  }

  /** As {@link #add(Tensor)}, with an integer scalar. */
  default Tensor add(long other) {
    return ElementwiseCalls.binaryScalar(BinaryOp.ADD, (Tensor) this, other);
  }

  /** As {@link #add(Tensor)}, with a floating-point scalar. */
  default Tensor add(double other) {
    return ElementwiseCalls.binaryScalar(BinaryOp.ADD, (Tensor) this, other);
  }

  /** The difference. It is not defined on two {@code bool} tensors. */
  default Tensor subtract(Tensor other) {
    return ElementwiseCalls.binary(BinaryOp.SUBTRACT, (Tensor) this, other);
  }

  /** As {@link #subtract(Tensor)}, with an integer scalar. */
  default Tensor subtract(long other) {
    return ElementwiseCalls.binaryScalar(BinaryOp.SUBTRACT, (Tensor) this, other);
  }

  /** As {@link #subtract(Tensor)}, with a floating-point scalar. */
  default Tensor subtract(double other) {
    return ElementwiseCalls.binaryScalar(BinaryOp.SUBTRACT, (Tensor) this, other);
  }

  /** As {@link #subtract(Tensor)}, with an integer scalar on the left: {@code minuend - this}. */
  default Tensor reverseSubtract(long minuend) {
    return ElementwiseCalls.reverse("reverseSubtract", BinaryOp.SUBTRACT, (Tensor) this, minuend);
  }

  /**
   * As {@link #subtract(Tensor)}, with a floating-point scalar on the left: {@code minuend - this}.
   */
  default Tensor reverseSubtract(double minuend) {
    return ElementwiseCalls.reverse("reverseSubtract", BinaryOp.SUBTRACT, (Tensor) this, minuend);
  }

  /** The elementwise product. On two {@code bool} tensors it is their logical and. */
  default Tensor multiply(Tensor other) {
    return ElementwiseCalls.binary(BinaryOp.MULTIPLY, (Tensor) this, other);
  }

  /** As {@link #multiply(Tensor)}, with an integer scalar. */
  default Tensor multiply(long other) {
    return ElementwiseCalls.binaryScalar(BinaryOp.MULTIPLY, (Tensor) this, other);
  }

  /** As {@link #multiply(Tensor)}, with a floating-point scalar. */
  default Tensor multiply(double other) {
    return ElementwiseCalls.binaryScalar(BinaryOp.MULTIPLY, (Tensor) this, other);
  }

  /** The true quotient. Integers give {@code float64}; see {@link #floorDivide(Tensor)}. */
  default Tensor divide(Tensor divisor) {
    return ElementwiseCalls.binary(BinaryOp.DIVIDE, (Tensor) this, divisor);
  }

  /** As {@link #divide(Tensor)}, with an integer scalar. */
  default Tensor divide(long divisor) {
    return ElementwiseCalls.binaryScalar(BinaryOp.DIVIDE, (Tensor) this, divisor);
  }

  /** As {@link #divide(Tensor)}, with a floating-point scalar. */
  default Tensor divide(double divisor) {
    return ElementwiseCalls.binaryScalar(BinaryOp.DIVIDE, (Tensor) this, divisor);
  }

  /** As {@link #divide(Tensor)}, with an integer scalar on the left: {@code dividend / this}. */
  default Tensor reverseDivide(long dividend) {
    return ElementwiseCalls.reverse("reverseDivide", BinaryOp.DIVIDE, (Tensor) this, dividend);
  }

  /**
   * As {@link #divide(Tensor)}, with a floating-point scalar on the left: {@code dividend / this}.
   */
  default Tensor reverseDivide(double dividend) {
    return ElementwiseCalls.reverse("reverseDivide", BinaryOp.DIVIDE, (Tensor) this, dividend);
  }

  /**
   * The quotient rounded towards negative infinity, unlike Java's {@code /}. An integer divided by
   * zero gives zero.
   */
  default Tensor floorDivide(Tensor divisor) {
    return ElementwiseCalls.binary(BinaryOp.FLOOR_DIVIDE, (Tensor) this, divisor);
  }

  /** As {@link #floorDivide(Tensor)}, with an integer scalar. */
  default Tensor floorDivide(long divisor) {
    return ElementwiseCalls.binaryScalar(BinaryOp.FLOOR_DIVIDE, (Tensor) this, divisor);
  }

  /** As {@link #floorDivide(Tensor)}, with a floating-point scalar. */
  default Tensor floorDivide(double divisor) {
    return ElementwiseCalls.binaryScalar(BinaryOp.FLOOR_DIVIDE, (Tensor) this, divisor);
  }

  /**
   * As {@link #floorDivide(Tensor)}, with an integer scalar on the left: {@code dividend // this}.
   */
  default Tensor reverseFloorDivide(long dividend) {
    return ElementwiseCalls.reverse(
        "reverseFloorDivide", BinaryOp.FLOOR_DIVIDE, (Tensor) this, dividend);
  }

  /**
   * As {@link #floorDivide(Tensor)}, with a floating-point scalar on the left: {@code dividend //
   * this}.
   */
  default Tensor reverseFloorDivide(double dividend) {
    return ElementwiseCalls.reverse(
        "reverseFloorDivide", BinaryOp.FLOOR_DIVIDE, (Tensor) this, dividend);
  }

  /**
   * What {@link #floorDivide(Tensor)} leaves. It has the divisor's sign, unlike Java's {@code %}. A
   * zero divisor gives zero for integers and NaN for floats.
   */
  default Tensor remainder(Tensor divisor) {
    return ElementwiseCalls.binary(BinaryOp.REMAINDER, (Tensor) this, divisor);
  }

  /** As {@link #remainder(Tensor)}, with an integer scalar. */
  default Tensor remainder(long divisor) {
    return ElementwiseCalls.binaryScalar(BinaryOp.REMAINDER, (Tensor) this, divisor);
  }

  /** As {@link #remainder(Tensor)}, with a floating-point scalar. */
  default Tensor remainder(double divisor) {
    return ElementwiseCalls.binaryScalar(BinaryOp.REMAINDER, (Tensor) this, divisor);
  }

  /** As {@link #remainder(Tensor)}, with an integer scalar on the left: {@code dividend % this}. */
  default Tensor reverseRemainder(long dividend) {
    return ElementwiseCalls.reverse(
        "reverseRemainder", BinaryOp.REMAINDER, (Tensor) this, dividend);
  }

  /**
   * As {@link #remainder(Tensor)}, with a floating-point scalar on the left: {@code dividend %
   * this}.
   */
  default Tensor reverseRemainder(double dividend) {
    return ElementwiseCalls.reverse(
        "reverseRemainder", BinaryOp.REMAINDER, (Tensor) this, dividend);
  }

  /** The power. An integer raised to a negative integer is refused. */
  default Tensor pow(Tensor exponent) {
    return ElementwiseCalls.binary(BinaryOp.POW, (Tensor) this, exponent);
  }

  /** As {@link #pow(Tensor)}, with an integer scalar. */
  default Tensor pow(long exponent) {
    return ElementwiseCalls.binaryScalar(BinaryOp.POW, (Tensor) this, exponent);
  }

  /** As {@link #pow(Tensor)}, with a floating-point scalar. */
  default Tensor pow(double exponent) {
    return ElementwiseCalls.binaryScalar(BinaryOp.POW, (Tensor) this, exponent);
  }

  /** As {@link #pow(Tensor)}, with an integer scalar on the left: {@code base ** this}. */
  default Tensor reversePow(long base) {
    return ElementwiseCalls.reverse("reversePow", BinaryOp.POW, (Tensor) this, base);
  }

  /** As {@link #pow(Tensor)}, with a floating-point scalar on the left: {@code base ** this}. */
  default Tensor reversePow(double base) {
    return ElementwiseCalls.reverse("reversePow", BinaryOp.POW, (Tensor) this, base);
  }

  /** The greater of each pair of elements, or NaN if either is. */
  default Tensor maximum(Tensor other) {
    return ElementwiseCalls.binary(BinaryOp.MAXIMUM, (Tensor) this, other);
  }

  /** As {@link #maximum(Tensor)}, with an integer scalar. */
  default Tensor maximum(long other) {
    return ElementwiseCalls.binaryScalar(BinaryOp.MAXIMUM, (Tensor) this, other);
  }

  /** As {@link #maximum(Tensor)}, with a floating-point scalar. */
  default Tensor maximum(double other) {
    return ElementwiseCalls.binaryScalar(BinaryOp.MAXIMUM, (Tensor) this, other);
  }

  /** The lesser of each pair of elements, or NaN if either is. */
  default Tensor minimum(Tensor other) {
    return ElementwiseCalls.binary(BinaryOp.MINIMUM, (Tensor) this, other);
  }

  /** As {@link #minimum(Tensor)}, with an integer scalar. */
  default Tensor minimum(long other) {
    return ElementwiseCalls.binaryScalar(BinaryOp.MINIMUM, (Tensor) this, other);
  }

  /** As {@link #minimum(Tensor)}, with a floating-point scalar. */
  default Tensor minimum(double other) {
    return ElementwiseCalls.binaryScalar(BinaryOp.MINIMUM, (Tensor) this, other);
  }

  /**
   * Limits each element to a range. If {@code min} exceeds {@code max}, the result is {@code max};
   * a NaN in any operand gives NaN. A null bound sets no limit.
   */
  default Tensor clip(Tensor min, Tensor max) {
    return ElementwiseCalls.clip((Tensor) this, min, max);
  }

  /**
   * As {@link #clip(Tensor, Tensor)}, with integer scalars. A range wider than the dtype's is
   * allowed.
   */
  default Tensor clip(long min, long max) {
    return ElementwiseCalls.clipScalars("clip", (Tensor) this, min, max);
  }

  /** As {@link #clip(Tensor, Tensor)}, with floating-point scalars. */
  default Tensor clip(double min, double max) {
    return ElementwiseCalls.clipScalars("clip", (Tensor) this, min, max);
  }

  /** The absolute value. The least value of a signed integer dtype stays as it is. */
  default Tensor abs() {
    return ElementwiseCalls.unary(UnaryOp.ABS, (Tensor) this);
  }

  /** The negation. It is not defined on {@code bool}; see {@link LogicOps#logicalNot()}. */
  default Tensor negative() {
    return ElementwiseCalls.unary(UnaryOp.NEGATIVE, (Tensor) this);
  }

  /** Unary plus: a copy of any tensor but a {@code bool} one. */
  default Tensor positive() {
    return ElementwiseCalls.unary(UnaryOp.POSITIVE, (Tensor) this);
  }

  /** Gives -1, 0 or 1 by the sign of each element, and NaN for NaN. */
  default Tensor sign() {
    return ElementwiseCalls.unary(UnaryOp.SIGN, (Tensor) this);
  }

  /** Each element times itself. */
  default Tensor square() {
    return ElementwiseCalls.unary(UnaryOp.SQUARE, (Tensor) this);
  }

  /** One divided by each element, in this tensor's dtype: every integer but 1 and -1 gives 0. */
  default Tensor reciprocal() {
    return ElementwiseCalls.unary(UnaryOp.RECIPROCAL, (Tensor) this);
  }
}
