package io.tensorscope;

import io.tensorscope.internal.BinaryOp;
import io.tensorscope.internal.ElementwiseCalls;

/**
 * Arithmetic that writes to its receiver and returns it, like NumPy's {@code +=}. The receiver's
 * views see the change.
 *
 * <p>The other operand must broadcast to the receiver's shape. The result is computed as in {@link
 * ArithmeticOps} and then cast, which may narrow it but not lower its kind: a float result cannot
 * go into an integer tensor, nor a signed one into an unsigned. Operands may overlap, and then
 * behave as if copied first. A read-only receiver throws {@link UnsupportedOperationException}. An
 * op that fails changes nothing.
 */
public sealed interface InPlaceOps permits Tensor {
  /** {@code this += other}, computed as by {@link ArithmeticOps#add(Tensor)}. */
  default Tensor addInPlace(Tensor other) {
    ElementwiseCalls.inPlace("addInPlace", BinaryOp.ADD, (Tensor) this, other);
    return (Tensor) this;
  }

  /** As {@link #addInPlace(Tensor)}, with an integer scalar. */
  default Tensor addInPlace(long other) {
    ElementwiseCalls.inPlaceScalar("addInPlace", BinaryOp.ADD, (Tensor) this, other);
    return (Tensor) this;
  }

  /** As {@link #addInPlace(Tensor)}, with a floating-point scalar. */
  default Tensor addInPlace(double other) {
    ElementwiseCalls.inPlaceScalar("addInPlace", BinaryOp.ADD, (Tensor) this, other);
    return (Tensor) this;
  }

  /** {@code this -= other}, computed as by {@link ArithmeticOps#subtract(Tensor)}. */
  default Tensor subtractInPlace(Tensor other) {
    ElementwiseCalls.inPlace("subtractInPlace", BinaryOp.SUBTRACT, (Tensor) this, other);
    return (Tensor) this;
  }

  /** As {@link #subtractInPlace(Tensor)}, with an integer scalar. */
  default Tensor subtractInPlace(long other) {
    ElementwiseCalls.inPlaceScalar("subtractInPlace", BinaryOp.SUBTRACT, (Tensor) this, other);
    return (Tensor) this;
  }

  /** As {@link #subtractInPlace(Tensor)}, with a floating-point scalar. */
  default Tensor subtractInPlace(double other) {
    ElementwiseCalls.inPlaceScalar("subtractInPlace", BinaryOp.SUBTRACT, (Tensor) this, other);
    return (Tensor) this;
  }

  /** {@code this *= other}, computed as by {@link ArithmeticOps#multiply(Tensor)}. */
  default Tensor multiplyInPlace(Tensor other) {
    ElementwiseCalls.inPlace("multiplyInPlace", BinaryOp.MULTIPLY, (Tensor) this, other);
    return (Tensor) this;
  }

  /** As {@link #multiplyInPlace(Tensor)}, with an integer scalar. */
  default Tensor multiplyInPlace(long other) {
    ElementwiseCalls.inPlaceScalar("multiplyInPlace", BinaryOp.MULTIPLY, (Tensor) this, other);
    return (Tensor) this;
  }

  /** As {@link #multiplyInPlace(Tensor)}, with a floating-point scalar. */
  default Tensor multiplyInPlace(double other) {
    ElementwiseCalls.inPlaceScalar("multiplyInPlace", BinaryOp.MULTIPLY, (Tensor) this, other);
    return (Tensor) this;
  }

  /** {@code this /= divisor}, computed as by {@link ArithmeticOps#divide(Tensor)}. */
  default Tensor divideInPlace(Tensor divisor) {
    ElementwiseCalls.inPlace("divideInPlace", BinaryOp.DIVIDE, (Tensor) this, divisor);
    return (Tensor) this;
  }

  /** As {@link #divideInPlace(Tensor)}, with an integer scalar. */
  default Tensor divideInPlace(long divisor) {
    ElementwiseCalls.inPlaceScalar("divideInPlace", BinaryOp.DIVIDE, (Tensor) this, divisor);
    return (Tensor) this;
  }

  /** As {@link #divideInPlace(Tensor)}, with a floating-point scalar. */
  default Tensor divideInPlace(double divisor) {
    ElementwiseCalls.inPlaceScalar("divideInPlace", BinaryOp.DIVIDE, (Tensor) this, divisor);
    return (Tensor) this;
  }

  /** {@code this //= divisor}, computed as by {@link ArithmeticOps#floorDivide(Tensor)}. */
  default Tensor floorDivideInPlace(Tensor divisor) {
    ElementwiseCalls.inPlace("floorDivideInPlace", BinaryOp.FLOOR_DIVIDE, (Tensor) this, divisor);
    return (Tensor) this;
  }

  /** As {@link #floorDivideInPlace(Tensor)}, with an integer scalar. */
  default Tensor floorDivideInPlace(long divisor) {
    ElementwiseCalls.inPlaceScalar(
        "floorDivideInPlace", BinaryOp.FLOOR_DIVIDE, (Tensor) this, divisor);
    return (Tensor) this;
  }

  /** As {@link #floorDivideInPlace(Tensor)}, with a floating-point scalar. */
  default Tensor floorDivideInPlace(double divisor) {
    ElementwiseCalls.inPlaceScalar(
        "floorDivideInPlace", BinaryOp.FLOOR_DIVIDE, (Tensor) this, divisor);
    return (Tensor) this;
  }

  /** {@code this %= divisor}, computed as by {@link ArithmeticOps#remainder(Tensor)}. */
  default Tensor remainderInPlace(Tensor divisor) {
    ElementwiseCalls.inPlace("remainderInPlace", BinaryOp.REMAINDER, (Tensor) this, divisor);
    return (Tensor) this;
  }

  /** As {@link #remainderInPlace(Tensor)}, with an integer scalar. */
  default Tensor remainderInPlace(long divisor) {
    ElementwiseCalls.inPlaceScalar("remainderInPlace", BinaryOp.REMAINDER, (Tensor) this, divisor);
    return (Tensor) this;
  }

  /** As {@link #remainderInPlace(Tensor)}, with a floating-point scalar. */
  default Tensor remainderInPlace(double divisor) {
    ElementwiseCalls.inPlaceScalar("remainderInPlace", BinaryOp.REMAINDER, (Tensor) this, divisor);
    return (Tensor) this;
  }

  /** {@code this **= exponent}, computed as by {@link ArithmeticOps#pow(Tensor)}. */
  default Tensor powInPlace(Tensor exponent) {
    ElementwiseCalls.inPlace("powInPlace", BinaryOp.POW, (Tensor) this, exponent);
    return (Tensor) this;
  }

  /** As {@link #powInPlace(Tensor)}, with an integer scalar. */
  default Tensor powInPlace(long exponent) {
    ElementwiseCalls.inPlaceScalar("powInPlace", BinaryOp.POW, (Tensor) this, exponent);
    return (Tensor) this;
  }

  /** As {@link #powInPlace(Tensor)}, with a floating-point scalar. */
  default Tensor powInPlace(double exponent) {
    ElementwiseCalls.inPlaceScalar("powInPlace", BinaryOp.POW, (Tensor) this, exponent);
    return (Tensor) this;
  }

  /** {@code this &= other}, computed as by {@link BitwiseOps#bitwiseAnd(Tensor)}. */
  default Tensor bitwiseAndInPlace(Tensor other) {
    ElementwiseCalls.inPlace("bitwiseAndInPlace", BinaryOp.BITWISE_AND, (Tensor) this, other);
    return (Tensor) this;
  }

  /** As {@link #bitwiseAndInPlace(Tensor)}, with an integer scalar. */
  default Tensor bitwiseAndInPlace(long other) {
    ElementwiseCalls.inPlaceScalar("bitwiseAndInPlace", BinaryOp.BITWISE_AND, (Tensor) this, other);
    return (Tensor) this;
  }

  /** {@code this |= other}, computed as by {@link BitwiseOps#bitwiseOr(Tensor)}. */
  default Tensor bitwiseOrInPlace(Tensor other) {
    ElementwiseCalls.inPlace("bitwiseOrInPlace", BinaryOp.BITWISE_OR, (Tensor) this, other);
    return (Tensor) this;
  }

  /** As {@link #bitwiseOrInPlace(Tensor)}, with an integer scalar. */
  default Tensor bitwiseOrInPlace(long other) {
    ElementwiseCalls.inPlaceScalar("bitwiseOrInPlace", BinaryOp.BITWISE_OR, (Tensor) this, other);
    return (Tensor) this;
  }

  /** {@code this ^= other}, computed as by {@link BitwiseOps#bitwiseXor(Tensor)}. */
  default Tensor bitwiseXorInPlace(Tensor other) {
    ElementwiseCalls.inPlace("bitwiseXorInPlace", BinaryOp.BITWISE_XOR, (Tensor) this, other);
    return (Tensor) this;
  }

  /** As {@link #bitwiseXorInPlace(Tensor)}, with an integer scalar. */
  default Tensor bitwiseXorInPlace(long other) {
    ElementwiseCalls.inPlaceScalar("bitwiseXorInPlace", BinaryOp.BITWISE_XOR, (Tensor) this, other);
    return (Tensor) this;
  }

  /** {@code this <<= count}, computed as by {@link BitwiseOps#bitwiseLeftShift(Tensor)}. */
  default Tensor bitwiseLeftShiftInPlace(Tensor count) {
    ElementwiseCalls.inPlace(
        "bitwiseLeftShiftInPlace", BinaryOp.BITWISE_LEFT_SHIFT, (Tensor) this, count);
    return (Tensor) this;
  }

  /** As {@link #bitwiseLeftShiftInPlace(Tensor)}, with an integer scalar. */
  default Tensor bitwiseLeftShiftInPlace(long count) {
    ElementwiseCalls.inPlaceScalar(
        "bitwiseLeftShiftInPlace", BinaryOp.BITWISE_LEFT_SHIFT, (Tensor) this, count);
    return (Tensor) this;
  }

  /** {@code this >>= count}, computed as by {@link BitwiseOps#bitwiseRightShift(Tensor)}. */
  default Tensor bitwiseRightShiftInPlace(Tensor count) {
    ElementwiseCalls.inPlace(
        "bitwiseRightShiftInPlace", BinaryOp.BITWISE_RIGHT_SHIFT, (Tensor) this, count);
    return (Tensor) this;
  }

  /** As {@link #bitwiseRightShiftInPlace(Tensor)}, with an integer scalar. */
  default Tensor bitwiseRightShiftInPlace(long count) {
    ElementwiseCalls.inPlaceScalar(
        "bitwiseRightShiftInPlace", BinaryOp.BITWISE_RIGHT_SHIFT, (Tensor) this, count);
    return (Tensor) this;
  }
}
