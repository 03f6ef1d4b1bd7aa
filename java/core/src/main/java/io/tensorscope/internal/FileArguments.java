package io.tensorscope.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.nio.charset.CharsetEncoder;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;

/** Converts the arguments of {@code FileCalls}. */
final class FileArguments {
  /** Ends each string of a list. UTF-8 never has this byte. */
  static final byte TERMINATOR = (byte) 0xff;

  /** The longest path that any system takes, which is Windows's. */
  private static final int MAX_PATH = 32_767;

  private FileArguments() {}

  /** Returns the absolute path as the system spells it, or in UTF-8 on Windows. */
  static byte[] path(String op, String parameter, Path path) {
    if (!Arguments.present(op, parameter, path).getFileSystem().equals(FileSystems.getDefault())) {
      throw new IllegalArgumentException(
          op + ": " + path.toUri() + " is not on the default file system; copy it there first");
    }
    String text = path.toAbsolutePath().toString();
    if (text.length() > MAX_PATH) {
      throw new IllegalArgumentException(
          op + ": a path of " + text.length() + " chars is too long");
    }
    if (File.separatorChar == '\\' || text.chars().allMatch(c -> c < 0x80 && c != '?')) {
      return text.getBytes(UTF_8);
    }
    // A Unix name is bytes, which the string has lost if the locale cannot decode them. The URI
    // has each of them.
    return percentDecoded(path.toUri().getRawPath());
  }

  private static byte[] percentDecoded(String text) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    int at = 0;
    while (at < text.length()) {
      boolean escaped = text.charAt(at) == '%';
      bytes.write(escaped ? HexFormat.fromHexDigits(text, at + 1, at + 3) : text.charAt(at));
      at += escaped ? 3 : 1;
    }
    return bytes.toByteArray();
  }

  /** Returns the strings in UTF-8, each followed by {@link #TERMINATOR}. */
  static byte[] texts(String op, String parameter, List<String> texts) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    CharsetEncoder encoder = UTF_8.newEncoder();
    for (String text : texts) {
      if (!encoder.canEncode(Arguments.present(op, "a string in " + parameter, text))) {
        throw new IllegalArgumentException(op + ": \"" + text + "\" has an unpaired surrogate");
      }
      bytes.writeBytes(text.getBytes(UTF_8));
      bytes.write(TERMINATOR);
    }
    return bytes.toByteArray();
  }
}
