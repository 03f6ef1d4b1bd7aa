package io.tensorscope;

import io.tensorscope.internal.BinaryOp;
import io.tensorscope.internal.ElementwiseCalls;
import io.tensorscope.internal.UnaryOp;

/**
 * Elementwise logic and choice, which take any element that is not zero as true. Each returns a new
 * row-major tensor. Broadcasting and scalars are as in {@link ArithmeticOps}.
 */
public sealed interface LogicOps permits Tensor {
  /**
   * Takes {@code ifTrue} where this tensor is not zero, and {@code ifFalse} elsewhere. All three
   * broadcast, and the two choices promote. As in NumPy, an integer scalar that the result's dtype
   * cannot hold wraps around here.
   */
  default Tensor where(Tensor ifTrue, Tensor ifFalse) {
    return ElementwiseCalls.select("where", (Tensor) this, ifTrue, ifFalse);
  }

  /** As {@link #where(Tensor, Tensor)}, with an integer scalar where this is false. */
  default Tensor where(Tensor ifTrue, long ifFalse) {
    return ElementwiseCalls.selectElseScalar("where", (Tensor) this, ifTrue, ifFalse);
  }

  /** As {@link #where(Tensor, Tensor)}, with a floating-point scalar where this is false. */
  default Tensor where(Tensor ifTrue, double ifFalse) {
    return ElementwiseCalls.selectElseScalar("where", (Tensor) this, ifTrue, ifFalse);
  }

  /** As {@link #where(Tensor, Tensor)}, with a boolean scalar where this is false. */
  default Tensor where(Tensor ifTrue, boolean ifFalse) {
    return ElementwiseCalls.selectElseScalar("where", (Tensor) this, ifTrue, ifFalse);
  }

  /** As {@link #where(Tensor, Tensor)}, with an integer scalar where this is true. */
  default Tensor where(long ifTrue, Tensor ifFalse) {
    return ElementwiseCalls.selectScalarElse("where", (Tensor) this, ifTrue, ifFalse);
  }

  /** As {@link #where(Tensor, Tensor)}, with a floating-point scalar where this is true. */
  default Tensor where(double ifTrue, Tensor ifFalse) {
    return ElementwiseCalls.selectScalarElse("where", (Tensor) this, ifTrue, ifFalse);
  }

  /** As {@link #where(Tensor, Tensor)}, with a boolean scalar where this is true. */
  default Tensor where(boolean ifTrue, Tensor ifFalse) {
    return ElementwiseCalls.selectScalarElse("where", (Tensor) this, ifTrue, ifFalse);
  }

  /** As {@link #where(Tensor, Tensor)}, with two scalars. The result is {@code int64}. */
  default Tensor where(long ifTrue, long ifFalse) {
    return ElementwiseCalls.selectScalars("where", (Tensor) this, ifTrue, ifFalse);
  }

  /** As {@link #where(Tensor, Tensor)}, with two scalars. The result is {@code float64}. */
  default Tensor where(double ifTrue, double ifFalse) {
    return ElementwiseCalls.selectScalars("where", (Tensor) this, ifTrue, ifFalse);
  }

  /** Whether each element is zero. */
  default Tensor logicalNot() {
    return ElementwiseCalls.unary(UnaryOp.LOGICAL_NOT, (Tensor) this);
  }

  /** Whether both elements of each pair are true. */
  default Tensor logicalAnd(Tensor other) {
    return ElementwiseCalls.binary(BinaryOp.LOGICAL_AND, (Tensor) this, other);
  }

  /** As {@link #logicalAnd(Tensor)}, with a boolean scalar. */
  default Tensor logicalAnd(boolean other) {
    return ElementwiseCalls.binaryScalar(BinaryOp.LOGICAL_AND, (Tensor) this, other);
  }

  /** Whether either element of each pair is true. */
  default Tensor logicalOr(Tensor other) {
    return ElementwiseCalls.binary(BinaryOp.LOGICAL_OR, (Tensor) this, other);
  }

  /** As {@link #logicalOr(Tensor)}, with a boolean scalar. */
  default Tensor logicalOr(boolean other) {
    return ElementwiseCalls.binaryScalar(BinaryOp.LOGICAL_OR, (Tensor) this, other);
  }

  /** Whether exactly one element of each pair is true. */
  default Tensor logicalXor(Tensor other) {
    return ElementwiseCalls.binary(BinaryOp.LOGICAL_XOR, (Tensor) this, other);
  }

  /** As {@link #logicalXor(Tensor)}, with a boolean scalar. */
  default Tensor logicalXor(boolean other) {
    return ElementwiseCalls.binaryScalar(BinaryOp.LOGICAL_XOR, (Tensor) this, other);
  }
}
