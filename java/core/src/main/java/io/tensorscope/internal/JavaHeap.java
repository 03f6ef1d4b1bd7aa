package io.tensorscope.internal;

import io.tensorscope.LimitKind;
import io.tensorscope.TensorOutOfMemoryException;
import java.lang.ref.Reference;
import java.lang.reflect.Array;

/** Allocates Java arrays for tensor data, and reports a full heap as any other limit. */
public final class JavaHeap {
  /** The longest array that every JVM can make. */
  public static final int MAX_ARRAY_LENGTH = Integer.MAX_VALUE - 8;

  /** If an array this small does not fit, neither does the exception. */
  private static final int SMALL_BYTES = 64 << 10;

  /** What a large array must leave free, for loading the classes that fill it and return it. */
  private static final int SPARE_BYTES = 256 << 10;

  /** What a refusal advises, beside a larger heap. */
  public enum Remedy {
    CHUNKS("Copy the tensor in chunks with copyTo"),
    FEWER_ROWS("Run fewer rows at a time"),
    FEWER_TEXTS("Pass fewer texts at a time"),
    SMALLER_TENSOR("Use a smaller tensor"),
    FREE_HEAP("Keep less on the heap");

    private final String words;

    Remedy(String words) {
      this.words = words;
    }
  }

  private JavaHeap() {}

  /**
   * Refuses arrays that together cannot fit. Trying one after another would fill the heap, and give
   * other threads the real error.
   */
  public static void requireRoom(String op, String purpose, long bytes, Remedy remedy) {
    HeapRoom.collectFor(bytes);
    if (bytes > HeapRoom.freeBytes()) {
      throw refusal(op, purpose, bytes, remedy);
    }
  }

  /** An array of {@code length} elements, which take {@code bytes}. */
  public static Object newArray(
      String op, Class<?> element, int length, long bytes, Remedy remedy) {
    try {
      if (bytes < SMALL_BYTES || fitsEasily(bytes)) {
        return Array.newInstance(element, length);
      } else if (isWorthTrying(bytes)) {
        return newArrayWithSpare(element, length);
      }
    } catch (OutOfMemoryError dropped) {
      // Frameworks treat an Error anywhere in the chain of causes as fatal.
    }
    throw refusal(op, element + "[" + length + "]", bytes, remedy);
  }

  private static boolean fitsEasily(long bytes) {
    return bytes < (HeapRoom.freeBytes() - Runtime.getRuntime().maxMemory() / 16) / 3;
  }

  private static Object newArrayWithSpare(Class<?> element, int length) {
    Object array = Array.newInstance(element, length);
    Reference.reachabilityFence(new byte[SPARE_BYTES]);
    return array;
  }

  /** Some flags make the JVM act on a failed attempt, even though the error is caught. */
  private static boolean isWorthTrying(long bytes) {
    if (bytes > Runtime.getRuntime().maxMemory()) {
      return false;
    }
    // The command of OnOutOfMemoryError is commonly a kill.
    boolean isFatal =
        JvmFlags.areUnknown()
            || JvmFlags.isOn("ExitOnOutOfMemoryError")
            || JvmFlags.isOn("CrashOnOutOfMemoryError")
            || JvmFlags.isOn("OnOutOfMemoryError");
    if (!isFatal && !JvmFlags.isOn("HeapDumpOnOutOfMemoryError")) {
      return true;
    }
    HeapRoom.collectFor(roomFor(bytes, isFatal));
    // A collection can resize the generations, and so change what is needed.
    return roomFor(bytes, isFatal) <= HeapRoom.freeBytes();
  }

  /**
   * How much must be free. An array needs its room in one piece, so one that is larger than the
   * young generation has no use for what is free there. That is all that is certain. To be safe,
   * expect free space to lie in two halves, and half of a young generation to be a survivor space.
   */
  private static long roomFor(long bytes, boolean mustBeSafe) {
    long unusable;
    if (mustBeSafe) {
      long young = HeapRoom.youngBytes().orElse(Runtime.getRuntime().maxMemory() / 3);
      unusable = Math.max(bytes, Math.min(2 * bytes, young));
    } else {
      long young = HeapRoom.youngBytes().orElse(0);
      unusable = bytes > young ? young : 0;
    }
    return bytes + unusable + SPARE_BYTES;
  }

  static TensorOutOfMemoryException refusal(String op, String purpose, long bytes, Remedy remedy) {
    Runtime runtime = Runtime.getRuntime();
    long limit = runtime.maxMemory();
    long used = runtime.totalMemory() - runtime.freeMemory();
    String message =
        "cannot allocate "
            + (bytes > 0 ? ReportCalls.formatBytes(bytes) + " of " : "")
            + "Java heap for "
            + purpose
            + "\n  The heap's limit is "
            + ReportCalls.formatBytes(limit)
            + " (from -Xmx), and "
            + ReportCalls.formatBytes(used)
            + " is in use.\n  "
            + remedy.words
            + ", or raise -Xmx.";
    ScopeState scope = ScopeStack.currentState();
    return Access.INSTANCE.outOfMemory(
        op,
        message,
        LimitKind.HEAP,
        new long[] {bytes, used, limit},
        scope == null ? null : scope.name());
  }
}
