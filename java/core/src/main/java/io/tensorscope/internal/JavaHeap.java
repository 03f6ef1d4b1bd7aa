package io.tensorscope.internal;

import io.tensorscope.LimitKind;
import io.tensorscope.TensorOutOfMemoryException;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Array;

/** Allocates Java arrays for tensor data, and reports a full heap as any other limit. */
public final class JavaHeap {
  /** The longest array that every JVM can make. */
  static final int MAX_ARRAY_LENGTH = Integer.MAX_VALUE - 8;

  /** If an array this small does not fit, neither does the exception. */
  private static final int SMALL_BYTES = 64 << 10;

  private JavaHeap() {}

  /**
   * Refuses arrays that together cannot fit. Trying one after another would fill the heap, and give
   * other threads the real error.
   */
  public static void requireRoom(String op, String purpose, long bytes) {
    if (bytes > freeBytes() && bytes <= Runtime.getRuntime().maxMemory()) {
      System.gc();
    }
    if (bytes > freeBytes()) {
      throw refusal(op, purpose, bytes);
    }
  }

  /** An array of {@code length} elements, which take {@code bytes}. */
  public static Object newArray(String op, Class<?> element, int length, long bytes) {
    if (isWorthTrying(bytes)) {
      try {
        return Array.newInstance(element, length);
      } catch (OutOfMemoryError dropped) {
        // Frameworks treat an Error anywhere in the chain of causes as fatal.
      }
    }
    throw refusal(op, element + "[" + length + "]", bytes);
  }

  /** With {@code -XX:+ExitOnOutOfMemoryError} and its like, a failed attempt ends the JVM. */
  private static boolean isWorthTrying(long bytes) {
    if (bytes > Runtime.getRuntime().maxMemory()) {
      return false;
    } else if (bytes < SMALL_BYTES || fits(bytes) || !actsOnOutOfMemory()) {
      return true;
    }
    System.gc();
    return fits(bytes);
  }

  /** An array needs its room in one piece, so only part of what is free can be counted on. */
  private static boolean fits(long bytes) {
    return bytes < freeBytes() / 2;
  }

  private static long freeBytes() {
    Runtime runtime = Runtime.getRuntime();
    return runtime.maxMemory() - runtime.totalMemory() + runtime.freeMemory();
  }

  private static boolean actsOnOutOfMemory() {
    return ModuleLayer.boot().findModule("java.management").isPresent()
        && ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
            .anyMatch(flag -> flag.matches("-XX:(\\+Exit|\\+Crash)?OnOutOfMemoryError.*"));
  }

  static TensorOutOfMemoryException refusal(String op, String purpose, long bytes) {
    Runtime runtime = Runtime.getRuntime();
    long limit = runtime.maxMemory();
    long used = runtime.totalMemory() - runtime.freeMemory();
    String message =
        "cannot allocate "
            + (bytes > 0 ? ReportCalls.formatBytes(bytes) : "memory")
            + " of Java heap for "
            + purpose
            + "\n  The heap's limit is "
            + ReportCalls.formatBytes(limit)
            + " (from -Xmx), and "
            + ReportCalls.formatBytes(used)
            + " is in use.\n  Copy the tensor in chunks with copyTo, or raise -Xmx.";
    ScopeState scope = ScopeStack.currentState();
    return Access.INSTANCE.outOfMemory(
        op,
        message,
        LimitKind.HEAP,
        new long[] {bytes, used, limit},
        scope == null ? null : scope.name());
  }
}
