package io.tensorscope.internal;

import io.tensorscope.TensorOutOfMemoryException;
import jdk.jfr.Category;
import jdk.jfr.DataAmount;
import jdk.jfr.Description;
import jdk.jfr.Event;
import jdk.jfr.FlightRecorder;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;

/** The Flight Recorder events. Their names and fields are public, as docs/operations.md lists. */
final class FlightEvents {
  private FlightEvents() {}

  /**
   * Loading an event class starts the recorder's machinery, so none is loaded before this holds.
   */
  static boolean isInUse() {
    return FlightRecorder.isInitialized();
  }

  static void refused(TensorOutOfMemoryException refusal) {
    Refusal event = new Refusal();
    event.operation = refusal.operation();
    event.limitKind = refusal.limitKind().name();
    event.scopeName = refusal.scopeName();
    event.requestedBytes = refusal.requestedBytes();
    event.usedBytes = refusal.usedBytes();
    event.limitBytes = refusal.limitBytes();
    event.commit();
  }

  static void spilled(String scope, String folder, long bytes) {
    Spill event = new Spill();
    event.scopeName = scope;
    event.folder = folder;
    event.bytes = bytes;
    event.commit();
  }

  static void collected(String tensor, long bytes, String origin) {
    Unclosed event = new Unclosed();
    event.tensor = tensor;
    event.bytes = bytes;
    event.madeAt = origin;
    event.commit();
  }

  @Name("io.tensorscope.Refusal")
  @Label("Tensor Memory Refused")
  @Category("TensorScope")
  static final class Refusal extends Event {
    String operation;
    String limitKind;
    String scopeName;
    @DataAmount long requestedBytes;
    @DataAmount long usedBytes;
    @DataAmount long limitBytes;
  }

  @Name("io.tensorscope.Spill")
  @Label("Tensor Spilled")
  @Description("A file stands in for memory that a limit refused")
  @Category("TensorScope")
  static final class Spill extends Event {
    String scopeName;
    String folder;
    @DataAmount long bytes;
  }

  @Name("io.tensorscope.UnclosedTensor")
  @Label("Unclosed Tensor")
  @Description("An unscoped tensor was left to the garbage collector")
  @Category("TensorScope")
  @StackTrace(false)
  static final class Unclosed extends Event {
    String tensor;
    @DataAmount long bytes;
    String madeAt;
  }
}
