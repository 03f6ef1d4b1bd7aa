package io.tensorscope;

/**
 * An operation stopped, or did not start, because the {@linkplain ScopeOptions#timeout timeout} of
 * its scope or an ancestor had passed. It changed nothing.
 */
public final class TensorTimeoutException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** Makes an exception with the given message. */
  public TensorTimeoutException(String message) {
    super(message);
  }
}
