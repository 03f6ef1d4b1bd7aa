package io.tensorscope.internal;

import java.math.BigDecimal;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The system properties. */
final class Settings {
  private static final String LIMIT = "tensorscope.memory.limit";
  private static final String THREADS = "tensorscope.threads";
  private static final int MAX_THREADS = 1024;

  private Settings() {}

  /** The process limit in bytes, or -1 if it is not set. */
  static long memoryLimit() {
    String text = System.getProperty(LIMIT);
    return text == null ? -1 : parseLimit(text);
  }

  static long parseLimit(String text) {
    // A fraction needs a unit: "1.000" could as well mean a thousand bytes.
    Pattern size = Pattern.compile("(\\d+)b?|(\\d+(?:\\.\\d+)?) ?([kmgt])i?b?");
    Matcher match = size.matcher(text.strip().toLowerCase(Locale.ROOT));
    if (match.matches()) {
      BigDecimal bytes =
          match.group(1) != null
              ? new BigDecimal(match.group(1))
              : new BigDecimal(match.group(2))
                  .multiply(BigDecimal.valueOf(1024L << 10 * "kmgt".indexOf(match.group(3))));
      if (bytes.compareTo(BigDecimal.valueOf(Long.MAX_VALUE)) <= 0) {
        return bytes.longValue();
      }
    }
    throw unreadable(LIMIT, text, "a size such as 512m or 2g");
  }

  /** The threads that work on one op. The default follows the container's CPU quota. */
  static int threads() {
    String text = System.getProperty(THREADS);
    if (text == null) {
      return Math.min(Runtime.getRuntime().availableProcessors(), MAX_THREADS);
    }
    int threads;
    try {
      threads = Integer.parseInt(text.strip());
    } catch (NumberFormatException notANumber) {
      threads = 0;
    }
    if (threads < 1 || threads > MAX_THREADS) {
      throw unreadable(THREADS, text, "a number from 1 to " + MAX_THREADS);
    }
    return threads;
  }

  /** A switch, which a bare {@code -Dname} turns on. */
  static boolean flag(String name) {
    String text = System.getProperty(name, "false");
    return switch (text.strip().toLowerCase(Locale.ROOT)) {
      case "", "true" -> true;
      case "false" -> false;
      default -> throw unreadable(name, text, "true or false");
    };
  }

  /** The instruction set that our own tests force, or null for the best. */
  static String instructionSet() {
    return System.getProperty("tensorscope.isa");
  }

  private static IllegalArgumentException unreadable(String name, String text, String expected) {
    return new IllegalArgumentException(name + " is \"" + text + "\", but must be " + expected);
  }
}
