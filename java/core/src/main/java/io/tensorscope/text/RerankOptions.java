package io.tensorscope.text;

import java.util.function.Consumer;

/**
 * How a {@link Reranker} works: {@code RerankOptions.defaults().sigmoid(true)}. It is immutable, so
 * each method returns new options.
 *
 * <p>Those that are set for a call override those given at loading, which override the model's
 * files.
 */
public final class RerankOptions {
  private static final RerankOptions DEFAULTS = new RerankOptions(RunTerms.UNSET, null);

  final RunTerms terms;
  final Boolean hasSigmoid;

  private RerankOptions(RunTerms terms, Boolean hasSigmoid) {
    this.terms = terms;
    this.hasSigmoid = hasSigmoid;
  }

  /** Returns the options that override nothing. */
  public static RerankOptions defaults() {
    return DEFAULTS;
  }

  /** Sets whether scores are mapped to between 0 and 1, or are the model's logits. */
  public RerankOptions sigmoid(boolean hasSigmoid) {
    return new RerankOptions(terms, hasSigmoid);
  }

  /**
   * Names the ONNX file within the folder, such as {@code onnx/model_quantized.onnx}. It counts
   * only at loading.
   */
  public RerankOptions modelFile(String name) {
    return new RerankOptions(terms.withModelFile(name), hasSigmoid);
  }

  /** Sets the most tokens that the model reads at once, special ones included. */
  public RerankOptions maxLength(int tokens) {
    return new RerankOptions(terms.withMaxLength(tokens), hasSigmoid);
  }

  /** Says what becomes of a longer text. By default it is truncated. */
  public RerankOptions longTexts(LongTexts policy) {
    return new RerankOptions(terms.withLongTexts(policy), hasSigmoid);
  }

  /**
   * Reports to {@code listener} every few thousand tokens and at the end, on the calling thread.
   */
  public RerankOptions onProgress(Consumer<? super TextProgress> listener) {
    return new RerankOptions(terms.withProgress(listener), hasSigmoid);
  }

  /** These, except where {@code later} has an option set. */
  RerankOptions overriddenBy(RerankOptions later) {
    return new RerankOptions(
        terms.overriddenBy(later.terms), RunTerms.latest(hasSigmoid, later.hasSigmoid));
  }
}
