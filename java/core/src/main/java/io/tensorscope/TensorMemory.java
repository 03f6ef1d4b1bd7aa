package io.tensorscope;

import io.tensorscope.internal.Arguments;
import io.tensorscope.internal.MemoryBean;
import io.tensorscope.internal.Reaper;
import io.tensorscope.internal.ReportCalls;
import io.tensorscope.internal.TensorState;
import io.tensorscope.internal.Tracing.LeakCheck;
import io.tensorscope.internal.Usage;
import java.util.List;
import java.util.stream.Collectors;

/** All the tensor memory of the process. It lies outside the Java heap. */
public final class TensorMemory {
  private static final int LISTED_LEAKS = 10;

  private TensorMemory() {}

  /**
   * The bytes charged now, for tensors, their bookkeeping, the working memory of ops, and
   * reservations.
   */
  public static long usedBytes() {
    return Usage.now().used();
  }

  /** The most bytes ever charged. It may overstate that by up to 64 KiB for each thread. */
  public static long peakBytes() {
    return Usage.now().peak();
  }

  /**
   * The bytes of freed buffers that are kept for reuse. They count against the limit, make way for
   * any allocation, and return to the system after about two idle seconds.
   */
  public static long cachedBytes() {
    return Usage.now().cached();
  }

  /** The bytes of files that are mapped. They are not charged, since the system can drop them. */
  public static long mappedBytes() {
    return Usage.now().mapped();
  }

  /** The bytes in files that stand in for memory. See {@link ScopeOptions#spillTo}. */
  public static long spilledBytes() {
    return Usage.now().spilled();
  }

  /**
   * The process limit. It is {@code -Dtensorscope.memory.limit} if set, and otherwise the memory of
   * the machine or container, less the heap's maximum and a margin. That default follows a
   * container that is resized.
   */
  public static long limitBytes() {
    return ReportCalls.limitBytes();
  }

  /** Changes the process limit. Tensors that exist stay, even if they are over it. */
  public static void setLimitBytes(long bytes) {
    ReportCalls.setLimitBytes(bytes);
  }

  /** Returns cached buffers to the system now. */
  public static void trim() {
    Reaper.drain();
    ReportCalls.trim();
  }

  /** Who holds the memory. It works when the budget is full, and visits every open tensor. */
  public static MemoryReport report() {
    return Reports.take();
  }

  /**
   * Runs {@code action}, and fails if a tensor that was made meanwhile is still open. It watches
   * every thread, so run no other tensor code beside it.
   *
   * @throws AssertionError with the tensors, and the lines that made them
   */
  public static <E extends Exception> void assertNoLeaks(TensorScope.Action<E> action) throws E {
    Arguments.present("assertNoLeaks", "action", action);
    List<TensorState> leaks;
    try (LeakCheck check = LeakCheck.start()) {
      action.run();
      leaks = check.stillOpen();
    }
    if (!leaks.isEmpty()) {
      throw new AssertionError(
          leaks.size()
              + (leaks.size() == 1 ? " tensor was" : " tensors were")
              + " left open:"
              + leaks.stream()
                  .limit(LISTED_LEAKS)
                  .map(leak -> "\n  " + leak + " made at " + leak.madeAt())
                  .collect(Collectors.joining()));
    }
  }

  /**
   * Registers a {@link TensorMemoryMXBean} with the platform's server, unless that has been done.
   * It keeps this library's class loader alive until {@link #unregisterMBean()}.
   */
  public static void registerMBean() {
    MemoryBean.register();
  }

  /** Removes the bean, if it is registered. Call this before an application is redeployed. */
  public static void unregisterMBean() {
    MemoryBean.unregister();
  }
}
