package io.tensorscope;

import io.tensorscope.internal.BinaryOp;
import io.tensorscope.internal.ElementwiseCalls;
import io.tensorscope.internal.UnaryOp;

/**
 * Elementwise bit operations on integers and booleans; floats are refused. Each returns a new
 * row-major tensor. Broadcasting, scalars and {@code reverse} methods are as in {@link
 * ArithmeticOps}.
 */
public sealed interface BitwiseOps permits Tensor {
  /** Flips every bit of an integer, or the truth of a {@code bool}. */
  default Tensor bitwiseInvert() {
    return ElementwiseCalls.unary(UnaryOp.BITWISE_INVERT, (Tensor) this);
  }

  /** The bitwise and. */
  default Tensor bitwiseAnd(Tensor other) {
    return ElementwiseCalls.binary(BinaryOp.BITWISE_AND, (Tensor) this, other);
  }

  /** As {@link #bitwiseAnd(Tensor)}, with an integer scalar. */
  default Tensor bitwiseAnd(long other) {
    return ElementwiseCalls.binaryScalar(BinaryOp.BITWISE_AND, (Tensor) this, other);
  }

  /** As {@link #bitwiseAnd(Tensor)}, with a boolean scalar. */
  default Tensor bitwiseAnd(boolean other) {
    return ElementwiseCalls.binaryScalar(BinaryOp.BITWISE_AND, (Tensor) this, other);
  }

  /** The bitwise or. */
  default Tensor bitwiseOr(Tensor other) {
    return ElementwiseCalls.binary(BinaryOp.BITWISE_OR, (Tensor) this, other);
  }

  /** As {@link #bitwiseOr(Tensor)}, with an integer scalar. */
  default Tensor bitwiseOr(long other) {
    return ElementwiseCalls.binaryScalar(BinaryOp.BITWISE_OR, (Tensor) this, other);
  }

  /** As {@link #bitwiseOr(Tensor)}, with a boolean scalar. */
  default Tensor bitwiseOr(boolean other) {
    return ElementwiseCalls.binaryScalar(BinaryOp.BITWISE_OR, (Tensor) this, other);
  }

  /** The bitwise exclusive or. */
  default Tensor bitwiseXor(Tensor other) {
    return ElementwiseCalls.binary(BinaryOp.BITWISE_XOR, (Tensor) this, other);
  }

  /** As {@link #bitwiseXor(Tensor)}, with an integer scalar. */
  default Tensor bitwiseXor(long other) {
    return ElementwiseCalls.binaryScalar(BinaryOp.BITWISE_XOR, (Tensor) this, other);
  }

  /** As {@link #bitwiseXor(Tensor)}, with a boolean scalar. */
  default Tensor bitwiseXor(boolean other) {
    return ElementwiseCalls.binaryScalar(BinaryOp.BITWISE_XOR, (Tensor) this, other);
  }

  /**
   * Shifts left. Unlike in Java, a count that is negative or at least the dtype's width gives zero.
   */
  default Tensor bitwiseLeftShift(Tensor count) {
    return ElementwiseCalls.binary(BinaryOp.BITWISE_LEFT_SHIFT, (Tensor) this, count);
  }

  /** As {@link #bitwiseLeftShift(Tensor)}, with an integer scalar. */
  default Tensor bitwiseLeftShift(long count) {
    return ElementwiseCalls.binaryScalar(BinaryOp.BITWISE_LEFT_SHIFT, (Tensor) this, count);
  }

  /**
   * As {@link #bitwiseLeftShift(Tensor)}, with an integer scalar on the left: {@code value <<
   * this}.
   */
  default Tensor reverseBitwiseLeftShift(long value) {
    return ElementwiseCalls.reverse(
        "reverseBitwiseLeftShift", BinaryOp.BITWISE_LEFT_SHIFT, (Tensor) this, value);
  }

  /**
   * Shifts right, keeping the sign of a signed dtype. Unlike in Java, a count that is negative or
   * at least the dtype's width moves every bit out.
   */
  default Tensor bitwiseRightShift(Tensor count) {
    return ElementwiseCalls.binary(BinaryOp.BITWISE_RIGHT_SHIFT, (Tensor) this, count);
  }

  /** As {@link #bitwiseRightShift(Tensor)}, with an integer scalar. */
  default Tensor bitwiseRightShift(long count) {
    return ElementwiseCalls.binaryScalar(BinaryOp.BITWISE_RIGHT_SHIFT, (Tensor) this, count);
  }

  /**
   * As {@link #bitwiseRightShift(Tensor)}, with an integer scalar on the left: {@code value >>
   * this}.
   */
  default Tensor reverseBitwiseRightShift(long value) {
    return ElementwiseCalls.reverse(
        "reverseBitwiseRightShift", BinaryOp.BITWISE_RIGHT_SHIFT, (Tensor) this, value);
  }
}
