package io.tensorscope.internal;

import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;

/**
 * Frees unscoped tensors and abandoned scopes that the collector finds unreachable.
 *
 * <p>Callers of the library do the work as they pass. A thread of our own, or a {@code Cleaner},
 * would keep our class loader alive for as long as a static field held an unscoped tensor.
 */
public final class Reaper {
  private static final int STRIPES = 32;

  private static final ReferenceQueue<Object> UNREACHABLE = new ReferenceQueue<>();
  private static final Watchlist[] TENSORS = new Watchlist[STRIPES];
  private static final Watchlist[] SCOPES = new Watchlist[STRIPES];

  static {
    for (int i = 0; i < STRIPES; i++) {
      TENSORS[i] = new Watchlist(false);
      SCOPES[i] = new Watchlist(true);
    }
  }

  private Reaper() {}

  static Watch watchTensor(TensorState tensor, long handle) {
    return watch(tensor, handle, TENSORS);
  }

  static Watch watchScope(ScopeState scope, long handle) {
    return watch(scope, handle, SCOPES);
  }

  private static Watch watch(Object owner, long handle, Watchlist[] lists) {
    reapReported();
    Watchlist list = lists[System.identityHashCode(Thread.currentThread()) & (STRIPES - 1)];
    return list.add(new Watch(owner, handle, list));
  }

  /** Frees what the collector has reported so far, and logs it. The caller holds no lock. */
  public static void drain() {
    reapReported();
    Events.flushLog();
  }

  /** With nothing to do, it reads one field. */
  private static void reapReported() {
    for (Reference<?> found; (found = UNREACHABLE.poll()) != null; ) {
      ((Watch) found).reap();
    }
  }

  /** Frees all that the collector has found, which another thread reports only a while later. */
  static void reapCleared() {
    for (int i = 0; i < STRIPES; i++) {
      TENSORS[i].reapCleared();
      SCOPES[i].reapCleared();
    }
  }

  /** Notes that all that is watched now has survived a collection. */
  static void markSurvivors() {
    for (int i = 0; i < STRIPES; i++) {
      TENSORS[i].markSurvivors();
      SCOPES[i].markSurvivors();
    }
  }

  /** At least the bytes of the surviving tensors that have been closed or moved since. */
  static long releasedSurvivorBytes() {
    long bytes = 0;
    for (Watchlist list : TENSORS) {
      bytes += list.releasedSurvivorBytes();
    }
    return bytes;
  }

  /**
   * The bytes of the trees of scopes that may be unreachable, among the survivors or among the
   * rest. The tree whose root has the handle {@code inUse} is not.
   */
  static long droppableScopeBytes(boolean ofSurvivors, long inUse) {
    long bytes = 0;
    for (Watchlist list : SCOPES) {
      bytes += list.droppableBytes(ofSurvivors, inUse);
    }
    return bytes;
  }

  /** Frees a handle when its owner becomes unreachable, unless it is cancelled first. */
  static final class Watch extends PhantomReference<Object> {
    private static final WeakReference<Thread> NO_THREAD = new WeakReference<>(null);

    private final long handle;
    private final Watchlist list;
    private Watch previous;
    private Watch next;

    // Both are set when it survives a collection; the bytes only for a tensor.
    private boolean isSurvivor;
    private long survivingBytes;

    /** For the root of a tree of scopes, the thread that keeps it reachable. Otherwise null. */
    private volatile WeakReference<Thread> holder;

    private Watch(Object owner, long handle, Watchlist list) {
      super(owner, UNREACHABLE);
      this.handle = handle;
      this.list = list;
    }

    void heldBy(Thread thread) {
      holder = new WeakReference<>(thread);
    }

    void heldByReferences() {
      holder = NO_THREAD;
    }

    private boolean isDroppable() {
      WeakReference<Thread> reference = holder;
      Thread thread = reference == null ? null : reference.get();
      return reference != null && (thread == null || !thread.isAlive());
    }

    void cancel() {
      list.remove(this);
    }

    private void reap() {
      // Under the list's lock, so that a sweep ends only when all that was cleared is free.
      synchronized (list) {
        if (list.isOfScopes) {
          LifetimeCalls.reapScope(handle);
        } else {
          Events.reap(handle);
        }
        cancel();
      }
    }
  }

  /** Keeps watches reachable, which they must be for the collector to report them. */
  private static final class Watchlist {
    private final boolean isOfScopes;
    private Watch first;
    private long releasedSurvivorBytes;

    Watchlist(boolean isOfScopes) {
      this.isOfScopes = isOfScopes;
    }

    synchronized Watch add(Watch watch) {
      watch.next = first;
      if (first != null) {
        first.previous = watch;
      }
      first = watch;
      return watch;
    }

    synchronized void reapCleared() {
      for (Watch watch = first, next; watch != null; watch = next) {
        next = watch.next;
        if (watch.refersTo(null)) {
          watch.reap();
        }
      }
    }

    synchronized void markSurvivors() {
      releasedSurvivorBytes = 0;
      for (Watch watch = first; watch != null; watch = watch.next) {
        if (!watch.isSurvivor && !isOfScopes) {
          watch.survivingBytes = LifetimeCalls.storageBytes(watch.handle);
        }
        watch.isSurvivor = true;
      }
    }

    synchronized long releasedSurvivorBytes() {
      return releasedSurvivorBytes;
    }

    synchronized long droppableBytes(boolean ofSurvivors, long inUse) {
      long bytes = 0;
      for (Watch watch = first; watch != null; watch = watch.next) {
        if (watch.isSurvivor == ofSurvivors && watch.handle != inUse && watch.isDroppable()) {
          bytes += LifetimeCalls.scopeCost(watch.handle);
        }
      }
      return bytes;
    }

    synchronized void remove(Watch watch) {
      releasedSurvivorBytes += watch.survivingBytes;
      watch.survivingBytes = 0;
      if (watch.next != null) {
        watch.next.previous = watch.previous;
      }
      if (watch.previous != null) {
        watch.previous.next = watch.next;
      } else if (first == watch) {
        first = watch.next;
      }
      watch.previous = null;
      watch.next = null;
    }
  }
}
