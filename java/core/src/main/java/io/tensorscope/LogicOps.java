package io.tensorscope;

import io.tensorscope.internal.BinaryOp;
import io.tensorscope.internal.ElementwiseCalls;
import io.tensorscope.internal.UnaryOp;

/**
 * Elementwise logic, which takes any element that is not zero as true. Each op returns a new
 * row-major tensor. Broadcasting and scalars are as in {@link ArithmeticOps}.
 */
public sealed interface LogicOps permits Tensor {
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
