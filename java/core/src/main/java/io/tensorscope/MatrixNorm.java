package io.tensorscope;

/**
 * Which norm {@link Tensor#matrixNorm(MatrixNorm)} takes. Each is a value of NumPy's {@code ord}.
 */
public enum MatrixNorm {
  /** The square root of the sum of squares: {@code "fro"}. */
  FROBENIUS,
  /** The sum of the singular values: {@code "nuc"}. */
  NUCLEAR,
  /** The greatest sum of a column's absolute values: {@code 1}. */
  ONE,
  /** The least sum of a column's absolute values: {@code -1}. */
  MINUS_ONE,
  /** The greatest singular value, or spectral norm: {@code 2}. */
  TWO,
  /** The least singular value: {@code -2}. */
  MINUS_TWO,
  /** The greatest sum of a row's absolute values: {@code inf}. */
  INFINITY,
  /** The least sum of a row's absolute values: {@code -inf}. */
  MINUS_INFINITY
}
