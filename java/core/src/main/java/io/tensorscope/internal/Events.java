package io.tensorscope.internal;

import io.tensorscope.TensorOutOfMemoryException;
import java.lang.System.Logger.Level;

/** Tells Flight Recorder and the log of what an operator would want to know. */
public final class Events {
  /** A runtime image may have been linked without it. */
  private static final boolean HAS_RECORDER = ModuleLayer.boot().findModule("jdk.jfr").isPresent();

  private Events() {}

  /** Returns the exception, having recorded it. */
  public static TensorOutOfMemoryException refused(TensorOutOfMemoryException refusal) {
    if (isRecording()) {
      FlightEvents.refused(refusal);
    }
    return refusal;
  }

  /** The native side calls this. */
  static void spilled(String scope, String folder, long bytes) {
    if (isRecording()) {
      FlightEvents.spilled(scope, folder, bytes);
    }
    log().log(Level.DEBUG, "scope \"{0}\" spilled {1} bytes to {2}", scope, bytes, folder);
  }

  /** Frees an unscoped tensor that nobody closed. */
  static void reap(long handle) {
    boolean debug = Tracing.isActive() && Tracing.isDebug();
    String tensor = debug || isRecording() ? ReportCalls.describe(handle) : null;
    String origin = tensor == null ? null : ReportCalls.origin(handle);
    long bytes = LifetimeCalls.reapTensor(handle);
    if (tensor != null && isRecording()) {
      FlightEvents.collected(tensor, bytes, origin);
    }
    if (tensor != null && debug) {
      log().log(Level.WARNING, "{0}, made at {1}, was left to the collector", tensor, origin);
    }
  }

  private static boolean isRecording() {
    return HAS_RECORDER && FlightEvents.isInUse();
  }

  private static System.Logger log() {
    return System.getLogger("io.tensorscope");
  }
}
