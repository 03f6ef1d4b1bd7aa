package io.tensorscope.tests;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The resident memory of the program under test. */
final class Resident {
  /** A heap of fixed size and touched from the start, so that any growth is native. */
  static final String[] STEADY_HEAP = {"-Xms128m", "-Xmx128m", "-XX:+AlwaysPreTouch"};

  private static final Path STATUS = Path.of("/proc/self/status");
  private static final List<byte[]> HEAP = new ArrayList<>();

  private Resident() {}

  /** The bytes that no file backs, or zero where the system is not Linux. */
  static long bytes() {
    try {
      List<String> lines = Files.exists(STATUS) ? Files.readAllLines(STATUS) : List.of();
      return lines.stream()
          .filter(line -> line.startsWith("RssAnon:"))
          .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) << 10)
          .sum();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Keeps a share of the heap, and churns through the rest so that all of it becomes resident. */
  static void fillHeap(double share) {
    int block = 32 << 10;
    long blocks = Runtime.getRuntime().maxMemory() / block;
    for (int i = 0; i < 2 * blocks; i++) {
      // The JVM writes an array's zeros, and so touches its pages.
      HEAP.add(new byte[block - 64]);
      if (HEAP.size() > blocks * share) {
        HEAP.remove(HEAP.size() - 2);
      }
    }
  }
}
