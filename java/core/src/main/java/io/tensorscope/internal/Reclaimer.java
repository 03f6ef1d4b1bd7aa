package io.tensorscope.internal;

import io.tensorscope.internal.CollectionPacer.Suspects;

/**
 * Decides whether to ask for a collection before memory is refused.
 *
 * <p>Only a collection can tell what is garbage, and it stops the whole program. So it is asked for
 * only if the owners that may be unreachable hold enough, and seldom for those that the last one
 * found alive.
 */
final class Reclaimer {
  // The class's lock guards these, so threads that are refused together share a collection.
  private static long survivingTensorBytes;

  /** Made on first use: an initialiser that met a full heap would disable the class for good. */
  private static CollectionPacer pacer;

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
    pacer = pacer == null ? new CollectionPacer(start) : pacer;
    if (!pacer.allows(suspects(shortfall, newTensors, newScopes), start)) {
      return false;
    }
    collect();
    pacer.collected(
        start, System.nanoTime(), LifetimeCalls.reapedBytes() - reapedBefore >= shortfall);
    return true;
  }

  private static Suspects suspects(long shortfall, long newTensors, long newScopes) {
    if (newTensors >= shortfall) {
      return Suspects.NEW_TENSORS;
    }
    return Math.max(0, newTensors) + newScopes >= shortfall
        ? Suspects.NEW_SCOPES
        : Suspects.SURVIVORS;
  }

  private static void collect() {
    System.gc();
    Reaper.reapCleared();
    survivingTensorBytes = ReportCalls.unscopedBytes();
    Reaper.markSurvivors();
  }
}
