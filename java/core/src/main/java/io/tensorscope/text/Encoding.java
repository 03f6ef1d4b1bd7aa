package io.tensorscope.text;

import io.tensorscope.Index;
import io.tensorscope.Tensor;

/**
 * The tokens of a text, or of a pair of texts. Each array has an element for each token, and is
 * this encoding's own, not a copy.
 */
public final class Encoding {
  private final int[] ids;
  private final int[] typeIds;
  private final int[] starts;
  private final int[] ends;
  private final int[] textIndices;

  /** From the rows that the native side gives. */
  Encoding(Tensor rows) {
    ids = rows.slice(Index.at(0)).toIntArray();
    typeIds = rows.slice(Index.at(1)).toIntArray();
    starts = rows.slice(Index.at(2)).toIntArray();
    ends = rows.slice(Index.at(3)).toIntArray();
    textIndices = rows.slice(Index.at(4)).toIntArray();
  }

  /** Returns the number of tokens. */
  public int length() {
    return ids.length;
  }

  /** Returns what a model takes as {@code input_ids}. */
  public int[] ids() {
    return ids;
  }

  /** Returns what a model takes as {@code token_type_ids}. */
  public int[] typeIds() {
    return typeIds;
  }

  /**
   * Returns where each token starts in its text, so that it stands for {@code
   * text.substring(starts[i], ends[i])}. Tokens that share a character each have all of it, and an
   * added special token has 0 for both.
   */
  public int[] starts() {
    return starts;
  }

  /** Returns where each token ends in its text; see {@link #starts}. */
  public int[] ends() {
    return ends;
  }

  /** Returns 0 for a token of the first text, 1 for one of the second, and -1 for an added one. */
  public int[] textIndices() {
    return textIndices;
  }

  @Override
  public String toString() {
    return "encoding of " + length() + " tokens";
  }
}
