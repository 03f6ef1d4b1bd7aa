package io.tensorscope;

/** A tensor or a scope was used after it had been closed. The message says which. */
public final class TensorClosedException extends IllegalStateException {
  private static final long serialVersionUID = 1L;

  /** Makes an exception with the given message. */
  public TensorClosedException(String message) {
    super(message);
  }
}
