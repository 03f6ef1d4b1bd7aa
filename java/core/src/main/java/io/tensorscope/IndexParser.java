package io.tensorscope;

import io.tensorscope.internal.Arguments;
import java.math.BigInteger;
import java.text.Normalizer;

/** Reads what Python writes between square brackets, such as {@code 1:, ::-1}. */
final class IndexParser {
  /** Far more than an index of the highest rank needs. */
  private static final int MAX_LENGTH = 10_000;

  private static final String GRAMMAR =
      "a term is an integer, start:stop:step with a step other than 0, None or ...";

  /** They are not simply dropped, because {@code [0, 2]} could be two terms or one list. */
  private static final String BRACKETS =
      "leave out the square brackets; for a list of positions, pass a tensor to select";

  @SuppressWarnings("ArrayRecordComponent") // It is never compared.
  private record Parsed(String text, Index[] terms) {}

  /**
   * Recent short texts, by their hashes, since most are literals in loops. A record is safe to
   * share without a lock, and nothing changes its terms.
   */
  private static final Parsed[] RECENT = new Parsed[256];

  private static final int MAX_RECENT_LENGTH = 100;

  private IndexParser() {}

  static Index[] parse(String text) {
    if (text == null || text.length() > MAX_RECENT_LENGTH) {
      return read(text);
    }
    int slot = text.hashCode() & (RECENT.length - 1);
    Parsed parsed = RECENT[slot];
    if (parsed == null || !parsed.text.equals(text)) {
      parsed = new Parsed(text, read(text));
      RECENT[slot] = parsed;
    }
    return parsed.terms;
  }

  private static Index[] read(String text) {
    if (Arguments.present("slice", "the index", text).length() > MAX_LENGTH) {
      throw new IllegalArgumentException(
          "slice: an index of " + text.length() + " characters is over the limit of " + MAX_LENGTH);
    }
    // Text from a web page or a word processor has its own ellipsis, spaces and minus sign.
    String plain = Normalizer.normalize(text, Normalizer.Form.NFKC).replace('\u2212', '-');
    String[] words = plain.split(",", -1);
    // Python allows a trailing comma. A blank index has no terms.
    Index[] terms = new Index[words[words.length - 1].isBlank() ? words.length - 1 : words.length];
    for (int i = 0; i < terms.length; i++) {
      String word = words[i].strip();
      try {
        terms[i] = term(word);
      } catch (IllegalArgumentException unreadable) {
        throw new IllegalArgumentException(
            "slice: cannot read \""
                + word
                + "\" in \""
                + text
                + "\": "
                + (plain.contains("[") ? BRACKETS : GRAMMAR));
      }
    }
    return terms;
  }

  private static Index term(String word) {
    String[] parts = word.split(":", -1);
    if (parts.length == 1) {
      return switch (word) {
        case "...", "Ellipsis" -> Index.ellipsis();
        case "None", "newaxis", "np.newaxis", "numpy.newaxis" -> Index.newAxis();
        default -> Index.at(number(word));
      };
    }
    if (parts.length > 3) {
      throw new IllegalArgumentException();
    }
    Index range;
    if (isAbsent(parts[0])) {
      range = isAbsent(parts[1]) ? Index.all() : Index.until(number(parts[1]));
    } else {
      long start = number(parts[0]);
      range = isAbsent(parts[1]) ? Index.from(start) : Index.range(start, number(parts[1]));
    }
    return parts.length == 2 || isAbsent(parts[2]) ? range : range.step(number(parts[2]));
  }

  private static boolean isAbsent(String bound) {
    return bound.isBlank() || bound.strip().equals("None");
  }

  /** Saturates, since a bound past the end means the end however far past it is. */
  private static long number(String word) {
    BigInteger value = new BigInteger(withoutSeparators(word.strip()));
    return value.bitLength() < Long.SIZE ? value.longValue() : value.signum() * Long.MAX_VALUE;
  }

  /** Python allows spaces after a sign, and an underscore between digits. */
  private static String withoutSeparators(String number) {
    return number.indexOf(' ') < 0 && number.indexOf('_') < 0
        ? number
        : number.replaceAll("(?<=^[-+]) +|(?<=\\d)_(?=\\d)", "");
  }
}
