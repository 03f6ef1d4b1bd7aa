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
    return of(System.getProperty("os.name"), System.getProperty("os.arch"), new File("/"));
  }

  static String of(String osName, String osArch, File root) {
    String processor = processor(osArch);
    String system = system(osName);
    boolean isMusl = system.equals("linux") && runsOnMusl(processor, root);
    return system + (isMusl ? "-musl-" : "-") + processor;
  }

  static boolean isWindows() {
    return File.separatorChar == '\\';
  }

  private static String system(String osName) {
    String name = osName.toLowerCase(Locale.ROOT);
    if (name.startsWith("windows")) {
      return "windows";
    }
    return name.startsWith("mac") ? "macos" : name.replace(" ", "");
  }

  private static String processor(String osArch) {
    String name = osArch.toLowerCase(Locale.ROOT);
    return switch (name) {
      case "amd64" -> "x86_64";
      case "arm64" -> "aarch64";
      default -> name;
    };
  }

  /** A system can have both C libraries; what counts is the one that this JVM runs on. */
  private static boolean runsOnMusl(String processor, File root) {
    if (!new File(root, "lib/ld-musl-" + processor + ".so.1").exists()) {
      return false;
    }
    try (InputStream maps = new FileInputStream(new File(root, "proc/self/maps"))) {
      return new String(maps.readAllBytes(), StandardCharsets.ISO_8859_1).contains("/ld-musl-");
    } catch (IOException e) {
      return true;
    }
  }
}
