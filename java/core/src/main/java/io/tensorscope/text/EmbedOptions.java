package io.tensorscope.text;

import io.tensorscope.internal.Arguments;
import java.util.function.Consumer;

/**
 * How an {@link Embedder} works: {@code EmbedOptions.defaults().maxLength(128)}. It is immutable,
 * so each method returns new options.
 *
 * <p>Those that are set for a call override those given at loading, which override the model's
 * files.
 */
public final class EmbedOptions {
  private static final EmbedOptions DEFAULTS =
      new EmbedOptions(SharedOptions.UNSET, null, null, null, null, null);

  final SharedOptions shared;
  final Pooling pooling;
  final Boolean normalizes;
  final Integer dimensions;
  final String queryPrefix;
  final String documentPrefix;

  private EmbedOptions(
      SharedOptions shared,
      Pooling pooling,
      Boolean normalizes,
      Integer dimensions,
      String queryPrefix,
      String documentPrefix) {
    this.shared = shared;
    this.pooling = pooling;
    this.normalizes = normalizes;
    this.dimensions = dimensions;
    this.queryPrefix = queryPrefix;
    this.documentPrefix = documentPrefix;
  }

  /** Returns the options that override nothing. */
  public static EmbedOptions defaults() {
    return DEFAULTS;
  }

  /** Sets how the vectors of a text's tokens become one. */
  public EmbedOptions pooling(Pooling pooling) {
    Arguments.present("pooling", "pooling", pooling);
    return new EmbedOptions(shared, pooling, normalizes, dimensions, queryPrefix, documentPrefix);
  }

  /** Sets whether each vector is scaled to length 1, so that a dot product is a cosine. */
  public EmbedOptions normalize(boolean normalizes) {
    return new EmbedOptions(shared, pooling, normalizes, dimensions, queryPrefix, documentPrefix);
  }

  /**
   * Keeps only the first dimensions of each vector, before it is normalised. That suits models that
   * were trained for it, which are called Matryoshka models.
   */
  public EmbedOptions dimensions(int count) {
    SharedOptions.positive("dimensions", count);
    return new EmbedOptions(shared, pooling, normalizes, count, queryPrefix, documentPrefix);
  }

  /** Sets what {@link Embedder#embedQueries} puts before each text, such as {@code "query: "}. */
  public EmbedOptions queryPrefix(String prefix) {
    Arguments.present("queryPrefix", "prefix", prefix);
    return new EmbedOptions(shared, pooling, normalizes, dimensions, prefix, documentPrefix);
  }

  /** Sets what {@link Embedder#embed} puts before each text, such as {@code "passage: "}. */
  public EmbedOptions documentPrefix(String prefix) {
    Arguments.present("documentPrefix", "prefix", prefix);
    return new EmbedOptions(shared, pooling, normalizes, dimensions, queryPrefix, prefix);
  }

  /**
   * Names the ONNX file within the folder, such as {@code onnx/model_quantized.onnx}. It counts
   * only at loading.
   */
  public EmbedOptions modelFile(String name) {
    return with(shared.withModelFile(name));
  }

  /** Sets the most tokens that the model reads at once, special ones included. */
  public EmbedOptions maxLength(int tokens) {
    return with(shared.withMaxLength(tokens));
  }

  /** Says what becomes of a longer text. By default it is truncated. */
  public EmbedOptions longTexts(LongTexts policy) {
    return with(shared.withLongTexts(policy));
  }

  /**
   * Reports to {@code listener} every few thousand tokens and at the end, on the calling thread.
   * One that is given for a call is told as well as one given at loading.
   */
  public EmbedOptions onProgress(Consumer<? super TextProgress> listener) {
    return with(shared.withProgress(listener));
  }

  private EmbedOptions with(SharedOptions shared) {
    return new EmbedOptions(shared, pooling, normalizes, dimensions, queryPrefix, documentPrefix);
  }

  /** These, except where {@code later} has an option set. */
  EmbedOptions overriddenBy(EmbedOptions later) {
    return new EmbedOptions(
        shared.overriddenBy(later.shared),
        SharedOptions.latest(pooling, later.pooling),
        SharedOptions.latest(normalizes, later.normalizes),
        SharedOptions.latest(dimensions, later.dimensions),
        SharedOptions.latest(queryPrefix, later.queryPrefix),
        SharedOptions.latest(documentPrefix, later.documentPrefix));
  }
}
