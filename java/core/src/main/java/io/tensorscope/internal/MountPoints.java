package io.tensorscope.internal;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.util.HashSet;
import java.util.Set;

/** The folders at which Linux has mounted something, such as a container's volumes. */
final class MountPoints {
  private static final int MOUNT_POINT_FIELD = 4;

  private MountPoints() {}

  /** This process's, or none if the system does not list them. */
  static Set<String> read() {
    try (InputStream table = new FileInputStream("/proc/self/mountinfo")) {
      return parse(new String(table.readAllBytes(), Charset.defaultCharset()));
    } catch (IOException absent) {
      return Set.of();
    }
  }

  /** Those of a {@code mountinfo} file, but for the root, which is no volume. */
  static Set<String> parse(String table) {
    Set<String> folders = new HashSet<>();
    for (String line : table.split("\n")) {
      String[] fields = line.split(" ");
      if (fields.length > MOUNT_POINT_FIELD) {
        // The kernel writes blanks and backslashes in octal, as Java's literals do.
        folders.add(fields[MOUNT_POINT_FIELD].translateEscapes());
      }
    }
    folders.remove("/");
    return folders;
  }
}
