package io.tensorscope.text;

import io.tensorscope.internal.Overflow;

/** What becomes of a text that has more tokens than a model takes. */
public enum LongTexts {
  /** Its end is left out, and is not read. */
  TRUNCATE,
  /**
   * It is cut into consecutive parts, each with the prefix or the query. Its vector is the mean of
   * theirs, weighted by their lengths, and its score is the best of theirs.
   */
  SPLIT,
  /** The call throws an {@link IllegalArgumentException} that gives the text's position. */
  REFUSE;

  Overflow overflow() {
    return Overflow.valueOf(name());
  }
}
