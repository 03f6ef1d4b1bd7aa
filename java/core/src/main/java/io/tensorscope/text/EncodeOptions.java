package io.tensorscope.text;

/**
 * How a {@link Tokenizer} encodes: {@code EncodeOptions.defaults().maxLength(512)}. It is
 * immutable, so each method returns new options.
 */
public final class EncodeOptions {
  private static final EncodeOptions DEFAULTS =
      new EncodeOptions(Integer.MAX_VALUE, true, 0, false);

  final int maxLength;
  final boolean hasSpecialTokens;
  final int paddedLength;
  final boolean padsLeft;

  private EncodeOptions(
      int maxLength, boolean hasSpecialTokens, int paddedLength, boolean padsLeft) {
    this.maxLength = maxLength;
    this.hasSpecialTokens = hasSpecialTokens;
    this.paddedLength = paddedLength;
    this.padsLeft = padsLeft;
  }

  /** Returns the options that keep every token and add the special ones. */
  public static EncodeOptions defaults() {
    return DEFAULTS;
  }

  /**
   * Keeps at most this many tokens, special ones included. The rest of the text is not read. A pair
   * loses tokens from the end of its longer text.
   */
  public EncodeOptions maxLength(int tokens) {
    int length = SharedOptions.positive("maxLength", tokens);
    return new EncodeOptions(length, hasSpecialTokens, paddedLength, padsLeft);
  }

  /** Adds no tokens such as {@code [CLS]}. One that the text itself spells out still counts. */
  public EncodeOptions withoutSpecialTokens() {
    return new EncodeOptions(maxLength, false, paddedLength, padsLeft);
  }

  /** Pads the rows of a batch to at least this many tokens, as a model of fixed shape needs. */
  public EncodeOptions padTo(int tokens) {
    int length = SharedOptions.positive("padTo", tokens);
    return new EncodeOptions(maxLength, hasSpecialTokens, length, padsLeft);
  }

  /** Pads the rows of a batch at their start, as a model that generates text needs. */
  public EncodeOptions padLeft() {
    return new EncodeOptions(maxLength, hasSpecialTokens, paddedLength, true);
  }
}
