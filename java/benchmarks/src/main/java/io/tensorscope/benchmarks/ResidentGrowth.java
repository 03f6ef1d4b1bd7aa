package io.tensorscope.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Prints how many bytes loading and running a model adds to a Linux process at its peak. The
 * arguments are a {@link Library}, the folder of a tiny model to warm up on, and the model's.
 */
public final class ResidentGrowth {
  /** Enough for an arena or a cache to reach its size. */
  private static final int RUNS = 5;

  private static final String RESET_HIGH_WATER_MARK = "5";

  private ResidentGrowth() {}

  public static void main(String[] args) throws Exception {
    loadAndRun(args[0], args[1]).finish();
    Files.writeString(Path.of("/proc/self/clear_refs"), RESET_HIGH_WATER_MARK);
    long before = highWaterMark();
    Row<?> row = loadAndRun(args[0], args[2]);
    System.out.println(highWaterMark() - before);
    row.finish();
  }

  private static Row<?> loadAndRun(String library, String folder) throws Exception {
    Row<?> row = Row.prepare(library, "model", folder);
    for (int i = 0; i < RUNS; i++) {
      row.run();
    }
    return row;
  }

  static long highWaterMark() throws IOException {
    String line =
        Files.readAllLines(Path.of("/proc/self/status")).stream()
            .filter(it -> it.startsWith("VmHWM:"))
            .findFirst()
            .orElseThrow();
    return Long.parseLong(line.replaceAll("\\D", "")) * 1024;
  }
}
