package io.tensorscope;

/** An operation stopped because its thread was interrupted. The interrupt flag stays set. */
public final class TensorInterruptedException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** Makes an exception with the given message. */
  public TensorInterruptedException(String message) {
    super(message);
  }
}
