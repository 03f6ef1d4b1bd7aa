package io.tensorscope.internal;

/** The {@code -XX} flags that the JVM was started with. */
final class JvmFlags {
  private static final String[] UNKNOWN = {};

  private static volatile String[] options;

  private JvmFlags() {}

  /** Whether the JVM, or our class loader, does not give them. */
  static boolean areUnknown() {
    return options() == UNKNOWN;
  }

  /** Whether a flag is turned on or given a value. Its last mention decides. */
  static boolean isOn(String flag) {
    boolean isOn = false;
    for (String option : options()) {
      // The lines of a flags file have no prefix.
      String setting = option.startsWith("-XX:") ? option.substring("-XX:".length()) : option;
      if (setting.equals("+" + flag) || setting.startsWith(flag + "=")) {
        isOn = true;
      } else if (setting.equals("-" + flag)) {
        isOn = false;
      }
    }
    return isOn;
  }

  private static String[] options() {
    if (options == null) {
      Library.require();
      try {
        String[] given = JvmCalls.jvmOptions();
        options = given == null ? new String[0] : given;
      } catch (LinkageError absent) {
        options = UNKNOWN;
      }
    }
    return options;
  }
}
