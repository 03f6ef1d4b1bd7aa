package io.tensorscope.internal;

/**
 * Decides whether to ask for a collection before memory is refused.
 *
 * <p>Only a collection can tell what is garbage, and it stops the whole program. So it is asked for
 * only if the owners that may be unreachable hold enough, and seldom for those that the last one
 * found alive.
 */
final class Reclaimer {
  /** A program that is refused often drops what it holds and tries again, so it gets two. */
  private static final int FRUITLESS_BEFORE_PAUSE = 2;

  private static final long PAUSE_NANOS = 1_000_000_000;

  // Fruitless collections may take one part in this many of the time, and save up for this long.
  private static final long TIME_SHARE = 20;
  private static final long SAVINGS_NANOS = 10_000_000_000L;

  // The class's lock guards these, so threads that are refused together share a collection.
  private static long survivingTensorBytes;
  private static int fruitlessInARow;
  private static long lastEnd;
  private static long paidUntil = System.nanoTime() - SAVINGS_NANOS;

  private Reclaimer() {}

  /** Frees garbage, and returns whether it asked for a collection. The native side calls this. */
  static boolean reclaim(long shortfall) {
    ScopeState current = ScopeStack.currentState();
    return reclaim(
        shortfall, LifetimeCalls.reapedBytes(), current == null ? 0 : current.root().handle);
  }

  private static synchronized boolean reclaim(long shortfall, long reapedBefore, long inUse) {
    long tensors = ReportCalls.unscopedBytes();
    long newScopes = Reaper.droppableScopeBytes(false, inUse);
    long all = tensors + newScopes + Reaper.droppableScopeBytes(true, inUse);
    if (all < shortfall || LifetimeCalls.reapedBytes() - reapedBefore >= shortfall) {
      return false;
    }
    long newTensors = tensors - Math.max(0, survivingTensorBytes - Reaper.releasedSurvivorBytes());
    Reaper.reapCleared();
    if (LifetimeCalls.reapedBytes() - reapedBefore >= shortfall) {
      return false;
    }

    long start = System.nanoTime();
    boolean hasTime = start - paidUntil >= 0;
    // Dropping is the usual end of an unscoped tensor. A new scope is more likely a live request.
    if (newTensors >= shortfall || (hasTime && Math.max(0, newTensors) + newScopes >= shortfall)) {
      fruitlessInARow = 0;
    }
    if (fruitlessInARow >= FRUITLESS_BEFORE_PAUSE && !(hasTime && start - lastEnd >= PAUSE_NANOS)) {
      return false;
    }
    collect();
    lastEnd = System.nanoTime();
    if (LifetimeCalls.reapedBytes() - reapedBefore >= shortfall) {
      fruitlessInARow = 0;
    } else {
      fruitlessInARow++;
      paidUntil =
          start + Math.max(paidUntil - start, -SAVINGS_NANOS) + TIME_SHARE * (lastEnd - start);
    }
    return true;
  }

  private static void collect() {
    System.gc();
    Reaper.reapCleared();
    survivingTensorBytes = ReportCalls.unscopedBytes();
    Reaper.markSurvivors();
  }
}
