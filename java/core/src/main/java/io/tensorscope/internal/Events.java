package io.tensorscope.internal;

import io.tensorscope.TensorOutOfMemoryException;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.List;

/**
 * Tells Flight Recorder and the log of what an operator would want to know.
 *
 * <p>Events arise under native frames and our locks, where a log handler, being the caller's code,
 * must not run. So messages wait for {@link #flushLog}.
 */
public final class Events {
  /** A runtime image may have been linked without it. */
  private static final boolean HAS_RECORDER = ModuleLayer.boot().findModule("jdk.jfr").isPresent();

  /** One collection may find millions of tensors. Messages past this many are only counted. */
  private static final int MAX_PENDING = 1000;

  /** Null when there are none. It and {@link #omitted} change under the class's lock. */
  private static volatile List<Message> pending;

  private static long omitted;

  private record Message(Level level, String format, Object... arguments) {}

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
    post(new Message(Level.DEBUG, "scope \"{0}\" spilled {1} bytes to {2}", scope, bytes, folder));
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
      post(
          new Message(
              Level.WARNING, "{0}, made at {1}, was left to the collector", tensor, origin));
    }
  }

  private static boolean isRecording() {
    return HAS_RECORDER && FlightEvents.isInUse();
  }

  /**
   * Logs the messages that wait. The caller holds no lock of ours. With none, it reads one field.
   */
  public static void flushLog() {
    if (pending != null) {
      logPending();
    }
  }

  private static void logPending() {
    for (Message message : takePending()) {
      try {
        System.getLogger("io.tensorscope").log(message.level, message.format, message.arguments);
      } catch (RuntimeException brokenHandler) {
        // The call that happens to pass by has nothing to do with the message, and must not fail.
      }
    }
  }

  private static synchronized void post(Message message) {
    List<Message> messages = pending == null ? new ArrayList<>() : pending;
    if (messages.size() < MAX_PENDING) {
      messages.add(message);
    } else {
      omitted++;
    }
    pending = messages;
  }

  private static synchronized List<Message> takePending() {
    List<Message> messages = pending == null ? List.of() : pending;
    if (omitted > 0) {
      Level level = messages.get(messages.size() - 1).level;
      messages.add(new Message(level, "{0} more messages were left out", omitted));
    }
    pending = null;
    omitted = 0;
    return messages;
  }
}
