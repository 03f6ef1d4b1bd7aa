package io.tensorscope.linalg;

/**
 * A matrix has no answer to what was asked of it: NumPy's {@code LinAlgError}. The message names
 * the op and the matrix. If several in a batch fail, it is the first.
 */
public final class TensorLinalgException extends IllegalArgumentException {
  private static final long serialVersionUID = 1L;

  /** What is wrong with the matrix. */
  public enum Reason {
    /** Elimination met a pivot of exactly zero. */
    SINGULAR,
    /** It has no Cholesky factor. */
    NOT_POSITIVE_DEFINITE,
    /** It holds NaN or an infinity. */
    NOT_FINITE,
    /** An iteration reached its limit. */
    NO_CONVERGENCE
  }

  private final Reason reason;
  private final long[] batchIndex;

  /** Makes an exception about the matrix at {@code batchIndex}. */
  public TensorLinalgException(String message, Reason reason, long... batchIndex) {
    super(message);
    this.reason = reason;
    this.batchIndex = batchIndex.clone();
  }

  /** What is wrong with the matrix. */
  public Reason reason() {
    return reason;
  }

  /** The matrix's position on each leading axis. It is empty for a lone matrix. */
  public long[] batchIndex() {
    return batchIndex.clone();
  }
}
