package io.tensorscope.text;

import static io.tensorscope.DType.INT64;

import io.tensorscope.Index;
import io.tensorscope.Shape;
import io.tensorscope.Tensor;
import io.tensorscope.TensorClosedException;
import io.tensorscope.TensorOutOfMemoryException;
import io.tensorscope.TensorScope;
import io.tensorscope.internal.Access;
import io.tensorscope.internal.Arguments;
import io.tensorscope.internal.Overflow;
import io.tensorscope.internal.ScopeState;
import io.tensorscope.internal.Sources;
import io.tensorscope.internal.StreamReader;
import io.tensorscope.internal.TextCalls;
import io.tensorscope.io.TensorFormatException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/**
 * Turns text into token ids and back, as a Hugging Face {@code tokenizer.json} says. Any number of
 * threads may use it at once.
 *
 * <pre>{@code
 * try (Tokenizer tokenizer = Tokenizer.load(Path.of("tokenizer.json"))) {
 *   int[] ids = tokenizer.encode("Hello, world!").ids();
 * }
 * }</pre>
 *
 * <p>It pads and truncates only when {@link EncodeOptions} ask, whatever the file says. A lone
 * surrogate counts as U+FFFD.
 *
 * <p>A tokenizer owns its tables. They count against the process limit and against no scope, and
 * are freed by {@link #close} or when it becomes unreachable. The working memory of a call is
 * charged to the caller's current scope.
 */
public final class Tokenizer implements AutoCloseable {
  static final String FILE_NAME = "tokenizer.json";

  private static final String LOAD = "Tokenizer.load";
  private static final String ENCODE = "Tokenizer.encode";
  private static final String ENCODE_PAIR = "Tokenizer.encodePair";
  private static final String ENCODE_BATCH = "Tokenizer.encodeBatch";
  private static final String ENCODE_PAIRS = "Tokenizer.encodePairs";
  private static final String COUNT = "Tokenizer.countTokens";
  private static final String DECODE = "Tokenizer.decode";

  /** A larger batch is tokenized twice, first for its width, so that its rows need not be held. */
  private static final int MOST_ROWS_KEPT = 4096;

  /** Pays for the tables, names them in reports, and is the native side's key to them. */
  private final TensorScope holder;

  private final long paddingId;

  private Tokenizer(TensorScope holder) {
    this.holder = holder;
    paddingId = TextCalls.paddingId(tables(LOAD));
  }

  /**
   * Loads a {@code tokenizer.json}, or the one in a folder.
   *
   * @throws TensorFormatException if the file is broken or over 128 MiB
   * @throws TensorOutOfMemoryException if its tables do not fit the process limit
   */
  public static Tokenizer load(Path path) throws IOException {
    boolean isFolder = Files.isDirectory(Arguments.present(LOAD, "path", path));
    return load(LOAD, isFolder ? path.resolve(FILE_NAME) : path, false);
  }

  /** Loads the rest of a stream, as {@link #load(Path)} does a file, and leaves it open. */
  public static Tokenizer load(InputStream stream) throws IOException {
    return read(LOAD, Sources.STREAM, stream, -1, false);
  }

  static Tokenizer load(String op, Path file, boolean lowersCase) throws IOException {
    long length = Files.isRegularFile(file) ? Files.size(file) : -1;
    return Sources.stream(file, (name, stream) -> read(op, name, stream, length, lowersCase));
  }

  private static Tokenizer read(
      String op, String name, InputStream stream, long length, boolean lowersCase)
      throws IOException {
    TensorScope holder = TensorScope.create("tokenizer from " + name);
    try {
      holder.runInside(() -> StreamReader.tokenizer(op, name, stream, length, lowersCase));
      return new Tokenizer(holder);
    } catch (Throwable failure) {
      holder.close();
      throw failure;
    }
  }

  /** Returns all the tokens of a text, with the special ones that a model expects around them. */
  public Encoding encode(String text) {
    return encode(text, EncodeOptions.defaults());
  }

  /** As {@link #encode(String)}, with options. */
  public Encoding encode(String text, EncodeOptions options) {
    return encoding(ENCODE, text, null, options);
  }

  /** Returns the tokens of two texts as one input, such as a question and a passage. */
  public Encoding encodePair(String first, String second) {
    return encodePair(first, second, EncodeOptions.defaults());
  }

  /** As {@link #encodePair(String, String)}, with options. */
  public Encoding encodePair(String first, String second, EncodeOptions options) {
    Arguments.present(ENCODE_PAIR, "first", first);
    return encoding(ENCODE_PAIR, first, Arguments.present(ENCODE_PAIR, "second", second), options);
  }

  private Encoding encoding(String op, String text, String second, EncodeOptions options) {
    Arguments.present(op, "options", options);
    try (TensorScope work = TensorScope.open(op)) {
      return new Encoding(truncated(op, text, second, options, true));
    }
  }

  /** Returns a row for each text, padded to the longest, as tensors in the current scope. */
  public TokenBatch encodeBatch(List<String> texts) {
    return encodeBatch(texts, EncodeOptions.defaults());
  }

  /** As {@link #encodeBatch(List)}, with options. */
  public TokenBatch encodeBatch(List<String> texts, EncodeOptions options) {
    return batch(ENCODE_BATCH, Texts.copy(ENCODE_BATCH, "texts", texts), null, options);
  }

  /** As {@link #encodeBatch(List)}, with a row for each pair of texts. */
  public TokenBatch encodePairs(List<String> firsts, List<String> seconds) {
    return encodePairs(firsts, seconds, EncodeOptions.defaults());
  }

  /** As {@link #encodePairs(List, List)}, with options. */
  public TokenBatch encodePairs(List<String> firsts, List<String> seconds, EncodeOptions options) {
    String[] first = Texts.copy(ENCODE_PAIRS, "firsts", firsts);
    String[] second = Texts.copy(ENCODE_PAIRS, "seconds", seconds);
    if (first.length != second.length) {
      throw new IllegalArgumentException(
          "%s: there are %d firsts and %d seconds"
              .formatted(ENCODE_PAIRS, first.length, second.length));
    }
    return batch(ENCODE_PAIRS, first, second, options);
  }

  private TokenBatch batch(String op, String[] texts, String[] seconds, EncodeOptions options) {
    Arguments.present(op, "options", options);
    tables(op);
    try (TensorScope work = TensorScope.open(op)) {
      IntFunction<Tensor> row =
          i ->
              truncated(
                  op + " of texts[" + i + "]",
                  texts[i],
                  seconds == null ? null : seconds[i],
                  options,
                  false);
      IntFunction<Tensor> kept =
          texts.length <= MOST_ROWS_KEPT
              ? IntStream.range(0, texts.length).mapToObj(row).toList()::get
              : row;
      TokenBatch batch = pad(texts.length, kept, options.paddedLength, options.padsLeft);
      return new TokenBatch(
          batch.ids().moveToParent(),
          batch.attentionMask().moveToParent(),
          batch.typeIds().moveToParent());
    }
  }

  private Tensor truncated(
      String op, String text, String second, EncodeOptions options, boolean hasOffsets) {
    boolean hasSpecials = options.hasSpecialTokens;
    int maxLength = options.maxLength;
    return TextCalls.encode(
        op, tables(op), "", text, second, hasSpecials, maxLength, Overflow.TRUNCATE, hasOffsets)[0];
  }

  /** The ids and type ids of each part of a model's input, and no part if it is refused. */
  Tensor[] parts(
      String op, String prefix, String text, String second, int maxLength, LongTexts longTexts) {
    return TextCalls.encode(
        op, tables(op), prefix, text, second, true, maxLength, longTexts.overflow(), false);
  }

  /**
   * Lays rows of ids and type ids one above another, at least {@code minLength} long. Each is asked
   * for twice, in a scope of its own.
   */
  TokenBatch pad(int count, IntFunction<Tensor> rows, long minLength, boolean padsLeft) {
    long longest = minLength;
    for (int i = 0; i < count; i++) {
      try (TensorScope one = TensorScope.open()) {
        longest = Math.max(longest, rows.apply(i).shape().get(1));
      }
    }
    Shape shape = Shape.of(count, longest);
    Tensor ids = Tensor.full(INT64, shape, paddingId);
    Tensor mask = Tensor.zeros(INT64, shape);
    Tensor types = Tensor.zeros(INT64, shape);
    for (int i = 0; i < count; i++) {
      try (TensorScope one = TensorScope.open()) {
        Tensor row = rows.apply(i);
        long start = padsLeft ? longest - row.shape().get(1) : 0;
        Index[] place = {Index.at(i), Index.range(start, start + row.shape().get(1))};
        ids.slice(place).assign(row.slice(Index.at(0)));
        types.slice(place).assign(row.slice(Index.at(1)));
        mask.slice(place).fill(1);
      }
    }
    return new TokenBatch(ids, mask, types);
  }

  /**
   * Returns how many tokens a text has, without special ones. Memory does not grow with the text's
   * length.
   */
  public long countTokens(String text) {
    return TextCalls.countTokens(COUNT, tables(COUNT), text);
  }

  /**
   * Returns the text of some ids, without special tokens.
   *
   * @throws IllegalArgumentException if an id is not in the vocabulary
   */
  public String decode(int[] ids) {
    return TextCalls.decode(DECODE, tables(DECODE), ids, false);
  }

  /** As {@link #decode}, with tokens such as {@code [SEP]} spelled out. */
  public String decodeWithSpecialTokens(int[] ids) {
    return TextCalls.decode(DECODE, tables(DECODE), ids, true);
  }

  /** Returns the id of a token as the file spells it, such as {@code <|im_end|>}, if it has one. */
  public OptionalInt id(String token) {
    int id = TextCalls.tokenId("Tokenizer.id", tables("Tokenizer.id"), token);
    return id < 0 ? OptionalInt.empty() : OptionalInt.of(id);
  }

  /** Returns the token of an id as the file spells it, such as {@code ##ing}, if there is one. */
  public Optional<String> token(int id) {
    return Optional.ofNullable(TextCalls.token("Tokenizer.token", tables("Tokenizer.token"), id));
  }

  /** Returns the number of tokens, special ones included. */
  public int vocabularySize() {
    return TextCalls.vocabularySize(tables("Tokenizer.vocabularySize"));
  }

  /** Returns the memory that the tables take, which is zero once they are closed. */
  public long usedBytes() {
    return holder.usedBytes();
  }

  /** Returns whether {@link #close} has been called. */
  public boolean isClosed() {
    return holder.isClosed();
  }

  /** Frees the tables, as soon as no call is using them. Closing again does nothing. */
  @Override
  public void close() {
    holder.close();
  }

  /** Returns where it was loaded from. */
  @Override
  public String toString() {
    return holder.name();
  }

  private ScopeState tables(String op) {
    if (isClosed()) {
      throw new TensorClosedException(op + ": the " + this + " is closed");
    }
    return Access.INSTANCE.state(holder);
  }
}
