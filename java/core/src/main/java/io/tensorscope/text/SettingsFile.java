package io.tensorscope.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tensorscope.internal.SettingCalls;
import io.tensorscope.io.TensorFormatException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.OptionalInt;

/** One of the small JSON files beside a model. A file that is not there has no values. */
final class SettingsFile {
  /** Some list thousands of special tokens. */
  private static final int MAX_BYTES = 8 << 20;

  private final String op;
  private final Path file;
  private final String json;

  SettingsFile(String op, Path file) throws IOException {
    this.op = op;
    this.file = file;
    if (exists() && Files.size(file) > MAX_BYTES) {
      throw fault("it is over 8 MiB, the limit for a model's settings");
    }
    json = exists() ? new String(Files.readAllBytes(file), UTF_8) : "{}";
  }

  boolean exists() {
    return Files.isRegularFile(file);
  }

  /** The value at the first of {@code paths} that has one, such as {@code prompts/query}. */
  Optional<String> text(String... paths) throws IOException {
    for (String path : paths) {
      String value = SettingCalls.setting(op, file.toString(), json, path);
      if (value != null) {
        return Optional.of(value);
      }
    }
    return Optional.empty();
  }

  boolean flag(String path, boolean otherwise) throws IOException {
    String value = text(path).orElse(String.valueOf(otherwise));
    if (!value.equals("true") && !value.equals("false")) {
      throw fault(path + " is " + value + ", not true or false");
    }
    return value.equals("true");
  }

  /** A number of tokens or dimensions. Files say "no limit" by 1e30 or by -1. */
  OptionalInt length(String path) throws IOException {
    String value = text(path).orElse("-1");
    try {
      double length = Double.parseDouble(value);
      return length >= 1 && length <= Integer.MAX_VALUE
          ? OptionalInt.of((int) length)
          : OptionalInt.empty();
    } catch (NumberFormatException e) {
      throw fault(path + " is " + value + ", not a number");
    }
  }

  /** The last part of the name of a Python class, such as {@code Tanh}. */
  Optional<String> className(String... paths) throws IOException {
    return text(paths).map(name -> name.substring(name.lastIndexOf('.') + 1));
  }

  TensorFormatException fault(String cause) {
    return new TensorFormatException(file + ": " + cause);
  }
}
