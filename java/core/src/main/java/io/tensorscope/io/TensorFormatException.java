package io.tensorscope.io;

import java.io.IOException;

/** A file's contents are not what its format allows. The message names the file and the cause. */
public final class TensorFormatException extends IOException {
  private static final long serialVersionUID = 1L;

  /** Makes an exception with the given message. */
  public TensorFormatException(String message) {
    super(message);
  }
}
