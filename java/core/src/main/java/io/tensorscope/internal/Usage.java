package io.tensorscope.internal;

/** The process's figures, in bytes, as they stood at one moment. */
public record Usage(
    long used, long peak, long cached, long mapped, long spilled, long reserved, long limit) {
  /** The figures now, after freeing what the collector has found. */
  public static Usage now() {
    Reaper.drain();
    long[] all = ReportCalls.usage();
    return new Usage(all[0], all[1], all[2], all[3], all[4], all[5], all[6]);
  }
}
