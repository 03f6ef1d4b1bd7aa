package io.tensorscope.internal;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.Locale;

/** Names the platform as the jar's folders of natives do: {@code linux-x86_64}. */
final class Platform {
  private Platform() {}

  static String current() {
    String processor = processor(System.getProperty("os.arch"));
    String system = system(System.getProperty("os.name"));
    return system + (system.equals("linux") && runsOnMusl(processor) ? "-musl-" : "-") + processor;
  }

  static boolean isWindows() {
    return File.separatorChar == '\\';
  }

  static String system(String osName) {
    String name = osName.toLowerCase(Locale.ROOT);
    if (name.startsWith("windows")) {
      return "windows";
    }
    return name.startsWith("mac") ? "macos" : name.replace(" ", "");
  }

  static String processor(String osArch) {
    String name = osArch.toLowerCase(Locale.ROOT);
    return switch (name) {
      case "amd64" -> "x86_64";
      case "arm64" -> "aarch64";
      default -> name;
    };
  }

  /** A system can have both C libraries; what counts is the one that this JVM runs on. */
  private static boolean runsOnMusl(String processor) {
    if (!new File("/lib/ld-musl-" + processor + ".so.1").exists()) {
      return false;
    }
    try (InputStream maps = new FileInputStream("/proc/self/maps")) {
      return new String(maps.readAllBytes(), StandardCharsets.ISO_8859_1).contains("/ld-musl-");
    } catch (IOException e) {
      return true;
    }
  }
}
