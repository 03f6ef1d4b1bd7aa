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
  private static final RerankOptions DEFAULTS = new RerankOptions(SharedOptions.UNSET, null);

  final SharedOptions shared;
  final Boolean hasSigmoid;

  private RerankOptions(SharedOptions shared, Boolean hasSigmoid) {
    this.shared = shared;
    this.hasSigmoid = hasSigmoid;
  }

  /** Returns the options that override nothing. */
  public static RerankOptions defaults() {
    return DEFAULTS;
  }

  /** Sets whether scores are mapped to between 0 and 1, or are the model's logits. */
  public RerankOptions sigmoid(boolean hasSigmoid) {
    return new RerankOptions(shared, hasSigmoid);
  }

  /**
   * Names the ONNX file within the folder, such as {@code onnx/model_quantized.onnx}. It counts
   * only at loading.
   */
  public RerankOptions modelFile(String name) {
    return new RerankOptions(shared.withModelFile(name), hasSigmoid);
  }

  /** Sets the most tokens that the model reads at once, special ones included. */
  public RerankOptions maxLength(int tokens) {
    return new RerankOptions(shared.withMaxLength(tokens), hasSigmoid);
  }

  /** Says what becomes of a longer text. By default it is truncated. */
  public RerankOptions longTexts(LongTexts policy) {
    return new RerankOptions(shared.withLongTexts(policy), hasSigmoid);
  }

  /**
   * Reports to {@code listener} every few thousand tokens and at the end, on the calling thread.
   * One that is given for a call is told as well as one given at loading.
   */
  public RerankOptions onProgress(Consumer<? super TextProgress> listener) {
    return new RerankOptions(shared.withProgress(listener), hasSigmoid);
  }

  /** These, except where {@code later} has an option set. */
  RerankOptions overriddenBy(RerankOptions later) {
    return new RerankOptions(
        shared.overriddenBy(later.shared), SharedOptions.latest(hasSigmoid, later.hasSigmoid));
  }
}
