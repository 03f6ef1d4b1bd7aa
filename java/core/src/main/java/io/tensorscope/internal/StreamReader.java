package io.tensorscope.internal;

import java.io.IOException;
import java.io.InputStream;

/** An input stream as native code reads it. */
final class StreamReader {
  private final InputStream stream;

  StreamReader(InputStream stream) {
    this.stream = stream;
  }

  /** Reads from 1 to {@code length} bytes, or returns 0 at the end. Native code calls this. */
  int read(byte[] buffer, int length) throws IOException {
    int count = stream.read(buffer, 0, length);
    // Some streams give nothing when they should wait. Asking for one byte makes them.
    if (count == 0) {
      int next = stream.read();
      buffer[0] = (byte) next;
      return next < 0 ? 0 : 1;
    }
    return Math.max(count, 0);
  }
}
