package io.tensorscope;

/**
 * An operation was refused memory. It changed nothing: its inputs are intact, nothing of it is left
 * charged, and the next operation can succeed.
 *
 * <p>The message says who holds the memory and what to do. This is not an {@link Error} and never
 * has one as its cause, so frameworks that treat {@link OutOfMemoryError} as fatal carry on.
 */
public final class TensorOutOfMemoryException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final String operation;
  private final LimitKind limitKind;
  private final long requestedBytes;
  private final long usedBytes;
  private final long limitBytes;
  private final String scopeName;

  TensorOutOfMemoryException(
      String operation, String message, LimitKind kind, long[] requestedUsedLimit, String scope) {
    super(operation + ": " + message);
    this.operation = operation;
    this.limitKind = kind;
    this.requestedBytes = requestedUsedLimit[0];
    this.usedBytes = requestedUsedLimit[1];
    this.limitBytes = requestedUsedLimit[2];
    this.scopeName = scope;
  }

  /** The method that was refused, such as {@code matmul}. */
  public String operation() {
    return operation;
  }

  /** Which limit refused. */
  public LimitKind limitKind() {
    return limitKind;
  }

  /** The size of the one allocation that was refused. The whole operation may need more. */
  public long requestedBytes() {
    return requestedBytes;
  }

  /** What was in use under the limit at that moment. */
  public long usedBytes() {
    return usedBytes;
  }

  /** The limit that refused. */
  public long limitBytes() {
    return limitBytes;
  }

  /**
   * The scope whose limit refused or, for the other kinds of limit, the scope that was current.
   * Null if there was none.
   */
  public String scopeName() {
    return scopeName;
  }
}
