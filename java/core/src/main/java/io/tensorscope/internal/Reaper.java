package io.tensorscope.internal;

import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;

/**
 * The backstop: frees unscoped tensors and abandoned scopes that the collector finds unreachable.
 *
 * <p>Callers of the library do the work as they pass. A thread of our own, or a {@code Cleaner},
 * would keep our class loader alive for as long as a static field held an unscoped tensor.
 */
public final class Reaper {
  private static final int STRIPES = 32;

  private static final ReferenceQueue<Object> UNREACHABLE = new ReferenceQueue<>();
  private static final Watchlist[] LISTS = new Watchlist[STRIPES];

  static {
    for (int i = 0; i < STRIPES; i++) {
      LISTS[i] = new Watchlist();
    }
  }

  private Reaper() {}

  static Watch watchTensor(TensorState tensor, long handle) {
    return watch(tensor, handle, false);
  }

  static Watch watchScope(ScopeState scope, long handle) {
    return watch(scope, handle, true);
  }

  private static Watch watch(Object owner, long handle, boolean isScope) {
    drain();
    Watchlist list = LISTS[System.identityHashCode(Thread.currentThread()) & (STRIPES - 1)];
    return list.add(new Watch(owner, handle, isScope, list));
  }

  /** Frees what the collector has reported so far. With nothing to do, it reads one field. */
  public static void drain() {
    for (Reference<?> found; (found = UNREACHABLE.poll()) != null; ) {
      ((Watch) found).reap();
    }
  }

  /** Asks for one collection and frees what it finds. The native side calls it before refusing. */
  static void collect() {
    System.gc();
    // The queue is filled later, by another thread, but the references are cleared already.
    for (Watchlist list : LISTS) {
      list.reapCleared();
    }
  }

  /** Frees a handle when its owner becomes unreachable, unless it is cancelled first. */
  static final class Watch extends PhantomReference<Object> {
    private final long handle;
    private final boolean isScope;
    private final Watchlist list;
    private Watch previous;
    private Watch next;

    private Watch(Object owner, long handle, boolean isScope, Watchlist list) {
      super(owner, UNREACHABLE);
      this.handle = handle;
      this.isScope = isScope;
      this.list = list;
    }

    void cancel() {
      list.remove(this);
    }

    private void reap() {
      // Under the list's lock, so that a sweep ends only when all that was cleared is free.
      synchronized (list) {
        if (isScope) {
          LifetimeCalls.closeScope(handle);
        } else {
          Events.reap(handle);
        }
        cancel();
      }
    }
  }

  /** Keeps watches reachable, which they must be for the collector to report them. */
  private static final class Watchlist {
    private Watch first;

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

    synchronized void remove(Watch watch) {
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
