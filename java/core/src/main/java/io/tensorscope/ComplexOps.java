package io.tensorscope;

import io.tensorscope.internal.ComplexCalls;
import io.tensorscope.internal.ElementwiseCalls;
import io.tensorscope.internal.Transfers;
import io.tensorscope.internal.UnaryOp;

/**
 * The parts of complex numbers. A real tensor counts as having imaginary parts of zero.
 *
 * <p>Nothing drops an imaginary part silently: a cast or a read as a real number is refused.
 */
public sealed interface ComplexOps permits Tensor {
  /** A view of the real parts. */
  default Tensor real() {
    return ComplexCalls.real((Tensor) this);
  }

  /** A view of the imaginary parts, or new zeros for a real tensor. */
  default Tensor imag() {
    return ComplexCalls.imag((Tensor) this);
  }

  /** Each element with the sign of its imaginary part changed. */
  default Tensor conj() {
    return ElementwiseCalls.unary(UnaryOp.CONJ, (Tensor) this);
  }

  /** The angle from the positive real axis, from -π to π. */
  default Tensor angle() {
    return ComplexCalls.angle((Tensor) this);
  }

  /** The real and the imaginary part of each element in turn, as {@code float}s. */
  default float[] toInterleavedFloatArray() {
    return Transfers.toInterleaved("toInterleavedFloatArray", (Tensor) this, float[].class);
  }

  /** The real and the imaginary part of each element in turn, as {@code double}s. */
  default double[] toInterleavedDoubleArray() {
    return Transfers.toInterleaved("toInterleavedDoubleArray", (Tensor) this, double[].class);
  }
}
