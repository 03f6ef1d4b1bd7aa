package io.tensorscope.text;

import io.tensorscope.Index;
import io.tensorscope.Tensor;

/** How the vectors of a text's tokens become one. */
public enum Pooling {
  /** Their mean. */
  MEAN,
  /** The first token's, which is {@code [CLS]} in BERT. */
  CLS,
  /** The last token's, as in models that read from left to right. */
  LAST_TOKEN,
  /** The greatest value in each dimension. */
  MAX;

  /** Pools {@code [tokens, width]}. */
  Tensor apply(Tensor tokens) {
    return switch (this) {
      case MEAN -> tokens.mean(0);
      case CLS -> tokens.slice(Index.at(0));
      case LAST_TOKEN -> tokens.slice(Index.at(-1));
      case MAX -> tokens.max(0);
    };
  }
}
