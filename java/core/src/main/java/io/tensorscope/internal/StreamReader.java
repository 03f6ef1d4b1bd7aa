package io.tensorscope.internal;

import io.tensorscope.Tensor;
import io.tensorscope.TensorScope;
import io.tensorscope.internal.JavaHeap.Remedy;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.Map;

/**
 * Feeds a stream to a native reader, which says how many bytes it can take next. The stream is read
 * only here, with no native frame below and no lock held, so a virtual thread that waits for it
 * releases its carrier.
 */
public final class StreamReader {
  /** The most that is asked of a stream at a time. */
  private static final int MAX_PIECE = 64 << 10;

  /** The count with which a reader is first asked what it wants. */
  private static final int NOTHING_YET = -1;

  private final String op;
  private InputStream stream;

  /** The scope that was current at the start, or null. The stream's own code may change that. */
  private final TensorScope payer = ScopeStack.current();

  private byte[] buffer = new byte[256];

  private StreamReader(String op, InputStream stream) {
    this.op = op;
    this.stream = Arguments.present(op, "stream", stream);
  }

  /** Reads one array. Errors call the stream {@code name}. */
  public static Tensor npy(String op, String name, InputStream stream) throws IOException {
    return new StreamReader(op, stream).read(StreamFormat.NPY, name, StreamCalls::takeTensor);
  }

  /** Reads an archive. */
  public static Map<String, Tensor> npz(String op, String name, InputStream stream)
      throws IOException {
    return new StreamReader(op, stream).read(StreamFormat.NPZ, name, StreamCalls::takeTensors);
  }

  /** Reads a safetensors file. */
  public static Map<String, Tensor> safeTensors(String op, String name, InputStream stream)
      throws IOException {
    return new StreamReader(op, stream)
        .read(StreamFormat.SAFE_TENSORS, name, StreamCalls::takeTensors);
  }

  /**
   * Reads a model, which the current scope then holds.
   *
   * @param file where the stream is from, if external data may be read beside that, or else null
   */
  public static void model(
      String op, String name, InputStream stream, Path file, boolean freezesInitializers)
      throws IOException {
    Start start =
        (parent, reading) ->
            StreamCalls.startReadingModel(
                op, parent, reading, name, file != null, freezesInitializers);
    Result<Void> keep =
        (sameOp, reading) -> {
          StreamCalls.takeModel(sameOp, reading);
          return null;
        };
    try (SiblingFiles siblings = file == null ? null : new SiblingFiles(file)) {
      new StreamReader(op, stream).read(start, siblings, keep);
    }
  }

  /**
   * Reads a tokenizer, which the current scope then holds.
   *
   * @param length the stream's, or -1
   */
  public static void tokenizer(
      String op, String name, InputStream stream, long length, boolean lowersCase)
      throws IOException {
    Start start =
        (parent, reading) ->
            StreamCalls.startReadingTokenizer(op, parent, reading, name, length, lowersCase);
    Result<Void> keep =
        (sameOp, reading) -> {
          StreamCalls.takeTokenizer(sameOp, reading);
          return null;
        };
    new StreamReader(op, stream).read(start, null, keep);
  }

  private <T> T read(StreamFormat format, String name, Result<T> result) throws IOException {
    Start start = (parent, reading) -> StreamCalls.startReading(op, parent, reading, format, name);
    return read(start, null, result);
  }

  private <T> T read(Start start, SiblingFiles siblings, Result<T> result) throws IOException {
    ScopeState parent = payer == null ? null : Access.INSTANCE.state(payer);
    // As a child, it frees what has been read when the payer closes, however long the stream waits.
    ScopeState reading = ScopeState.create(op, ScopeTerms.NONE.named(op), parent);
    try {
      reading.heldByThisThread();
      start.begin(parent, reading);
      int wanted = feed(reading, NOTHING_YET);
      while (wanted > 0) {
        String nextFile = siblings == null ? null : StreamCalls.nextFile(op, reading);
        if (nextFile != null) {
          stream = siblings.open(nextFile);
        }
        wanted = feed(reading, readPiece(Math.min(wanted, MAX_PIECE)));
      }
      return asPayer(() -> result.take(op, reading));
    } finally {
      reading.close();
    }
  }

  private int feed(ScopeState reading, int count) throws IOException {
    return asPayer(() -> StreamCalls.feed(op, reading, buffer, count));
  }

  private <T> T asPayer(TensorScope.Task<T, IOException> call) throws IOException {
    if (payer != null) {
      return payer.callInside(call);
    }
    ScopeStack saved = ScopeStack.save();
    ScopeStack.restore(null);
    try {
      return call.call();
    } finally {
      ScopeStack.restore(saved);
    }
  }

  /** Reads from 1 to {@code length} bytes into the buffer, or returns 0 at the end. */
  private int readPiece(int length) throws IOException {
    if (buffer.length < length) {
      int size = Math.min(Math.max(length, 2 * buffer.length), MAX_PIECE);
      buffer = (byte[]) JavaHeap.newArray(op, byte.class, size, size, Remedy.FREE_HEAP);
    }
    int count = stream.read(buffer, 0, length);
    if (count > length) {
      throw new IllegalStateException(op + ": the stream claims " + count + " bytes of " + length);
    }
    // Some streams give nothing when they should wait. Asking for one byte makes them.
    if (count == 0) {
      int next = stream.read();
      buffer[0] = (byte) next;
      return next < 0 ? 0 : 1;
    }
    return Math.max(count, 0);
  }

  /** Starts a reading that {@code payer} pays for. */
  private interface Start {
    void begin(ScopeState payer, ScopeState reading) throws IOException;
  }

  /** Takes what a finished reading has made. */
  private interface Result<T> {
    T take(String op, ScopeState reading) throws IOException;
  }
}
