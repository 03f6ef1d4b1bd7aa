package io.tensorscope.internal;

import io.tensorscope.Tensor;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Finds the user's line behind a tensor, under {@code tensorscope.debug} and in a leak check. */
public final class Tracing {
  /** A site is kept outside the budget, so its length is bounded. */
  private static final int MAX_SITE_LENGTH = 256;

  private static final List<LeakCheck> CHECKS = new CopyOnWriteArrayList<>();

  private static boolean debug;

  /** The one field that the making and closing of a tensor read. */
  private static volatile boolean active;

  private Tracing() {}

  static synchronized void setDebug(boolean on) {
    debug = on;
    refresh();
  }

  private static synchronized void refresh() {
    active = debug || !CHECKS.isEmpty();
  }

  static synchronized boolean isDebug() {
    return debug;
  }

  static boolean isActive() {
    return active;
  }

  /** Notes a new tensor, and returns the line that made it. */
  static String made(TensorState tensor) {
    String site = site();
    ReportCalls.setOrigin(tensor.handle, site);
    CHECKS.forEach(check -> check.add(tensor));
    return site;
  }

  /** The innermost frame that is neither this library's nor a runtime's. */
  static String site() {
    String site =
        StackWalker.getInstance()
            .walk(frames -> frames.filter(frame -> isUsers(frame.getClassName())).findFirst())
            .map(
                it ->
                    new StackTraceElement(
                        it.getClassName(),
                        it.getMethodName(),
                        it.getFileName(),
                        it.getLineNumber()))
            .map(StackTraceElement::toString)
            .orElse("an unknown line");
    return site.substring(Math.max(0, site.length() - MAX_SITE_LENGTH));
  }

  private static boolean isUsers(String className) {
    // Found at run time, since a fat jar may have moved our packages.
    String root = Tensor.class.getPackageName();
    String packageName = className.substring(0, Math.max(0, className.lastIndexOf('.')));
    boolean isOurs =
        List.of("", ".internal", ".interop", ".io", ".nn", ".onnx", ".kotlin").stream()
            .anyMatch(part -> packageName.equals(root + part));
    return !isOurs
        && List.of("java.", "jdk.", "kotlin.", "kotlinx.").stream()
            .noneMatch(className::startsWith);
  }

  /** Collects the tensors that any thread makes until it is closed. */
  public static final class LeakCheck implements AutoCloseable {
    /** Held strongly, so that the collector cannot hide a leak. */
    private final List<TensorState> made = new ArrayList<>();

    private int nextSweep = 1024;

    private LeakCheck() {}

    /** Starts a check. */
    public static LeakCheck start() {
      LeakCheck check = new LeakCheck();
      CHECKS.add(check);
      refresh();
      return check;
    }

    /** Those of the tensors that are still open. */
    public synchronized List<TensorState> stillOpen() {
      made.removeIf(TensorState::isClosed);
      return List.copyOf(made);
    }

    private synchronized void add(TensorState tensor) {
      made.add(tensor);
      if (made.size() >= nextSweep) {
        nextSweep = Math.max(nextSweep, 2 * stillOpen().size());
      }
    }

    @Override
    public void close() {
      CHECKS.remove(this);
      refresh();
    }
  }
}
