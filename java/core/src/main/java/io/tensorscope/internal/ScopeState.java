package io.tensorscope.internal;

import io.tensorscope.TensorClosedException;
import java.lang.ref.Reference;

/** A scope's handle and its place in the tree of scopes. */
public final class ScopeState {
  final long handle;
  final ScopeTerms terms;

  /** Whether it or an ancestor asked that an interrupt stop its ops. */
  final boolean isInterruptible;

  /** Where this scope waits for its reservation. */
  final AdmissionQueue outerQueue;

  /** Where its children wait for theirs: its own queue, if it has a limit or a reservation. */
  final AdmissionQueue innerQueue;

  private final ScopeState parent;
  private final Reaper.Watch watch;

  /** Its wait for its reservation, while that lasts. */
  private volatile Admission admission;

  /** The line that closed it, if tracing was on. */
  private volatile String closedAt;

  /** Set when closing begins, after which no child can be added. */
  private volatile boolean closed;

  /** The peak when the scope closed. Guarded by this. */
  private long finalPeak;

  // The children form a linked list, guarded by their parent, so that closing allocates nothing.
  private ScopeState firstChild;
  private ScopeState previous;
  private ScopeState next;

  private ScopeState(long handle, ScopeTerms terms, ScopeState parent) {
    this.handle = handle;
    this.terms = terms;
    this.parent = parent;
    this.isInterruptible = isInterruptible(terms, parent);
    this.outerQueue = parent == null ? AdmissionQueue.PROCESS : parent.innerQueue;
    this.innerQueue = terms.limit() >= 0 || hasReservation() ? new AdmissionQueue() : outerQueue;
    this.watch = Reaper.watchScope(this, handle);
  }

  /** Makes a scope, whose parent may be null. An {@link Admission} must grant any reservation. */
  public static ScopeState create(String op, ScopeTerms terms, ScopeState parent) {
    long handle =
        LifetimeCalls.openScope(
            op,
            parent,
            terms.name(),
            terms.limit(),
            terms.reservation(),
            terms.spillFolder(),
            terms.timeoutNanos(),
            isInterruptible(terms, parent));
    boolean made = false;
    try {
      ScopeState scope = new ScopeState(handle, terms, parent);
      if (parent != null && !parent.adopt(scope)) {
        throw new TensorClosedException(op + ": " + parent.describeClosed());
      }
      made = true;
      return scope;
    } finally {
      if (!made) {
        LifetimeCalls.closeScope(handle);
      }
    }
  }

  private static boolean isInterruptible(ScopeTerms terms, ScopeState parent) {
    return terms.isInterruptible() || (parent != null && parent.isInterruptible);
  }

  /** Says that the program may drop this scope at any time, so a collection may find it. */
  public void heldByReferences() {
    if (parent == null) {
      watch.heldByReferences();
    }
  }

  /** Says that no collection can find this scope while the calling thread lives. */
  public void heldByThisThread() {
    if (parent == null) {
      watch.heldBy(Thread.currentThread());
    }
  }

  /** The outermost scope of its tree. A tree is reachable as a whole or not at all. */
  ScopeState root() {
    ScopeState scope = this;
    while (scope.parent != null) {
      scope = scope.parent;
    }
    return scope;
  }

  /** The name, which is never null. */
  public String name() {
    return terms.name() == null ? "unnamed" : terms.name();
  }

  /** Whether it was made with a reservation. */
  public boolean hasReservation() {
    return terms.reservation() >= 0;
  }

  /** The parent, or null. */
  public ScopeState parent() {
    return parent;
  }

  /** Whether closing has begun. */
  public boolean isClosed() {
    return closed;
  }

  /** Whether this is {@code ancestor} or one of its descendants. */
  public boolean isWithin(ScopeState ancestor) {
    ScopeState scope = this;
    while (scope != null && scope != ancestor) {
      scope = scope.parent;
    }
    return scope != null;
  }

  /** The bytes charged here and below. */
  public long usedBytes() {
    long bytes = LifetimeCalls.scopeBytes(handle, false);
    Reference.reachabilityFence(this);
    return bytes;
  }

  /** The greatest value of {@link #usedBytes}. */
  public synchronized long peakBytes() {
    return Math.max(LifetimeCalls.scopeBytes(handle, true), finalPeak);
  }

  /**
   * Closes the descendants, deepest first, and then this scope. It does not recurse, and if it is
   * cut short by a full stack, calling it again finishes the job.
   */
  public void close() {
    String site = Tracing.isActive() && !closed ? Tracing.site() : null;
    ScopeState scope = this;
    while (true) {
      ScopeState child = scope.beginClosing(site);
      if (child != null) {
        scope = child;
        continue;
      }
      scope.release();
      if (scope.parent != null) {
        scope.parent.removeChild(scope);
      }
      scope.wakeWaiters();
      if (scope == this) {
        return;
      }
      scope = scope.parent;
    }
  }

  void waitAs(Admission waiter) {
    admission = waiter;
  }

  String closedAt() {
    return closedAt;
  }

  String describeClosed() {
    return this + " is closed" + (closedAt == null ? "" : "\n  closed at " + closedAt);
  }

  private void wakeWaiters() {
    Admission own = admission;
    if (own != null) {
      own.wake();
    }
    outerQueue.wakeFirst();
  }

  private synchronized ScopeState beginClosing(String site) {
    if (site != null && !closed) {
      closedAt = site;
    }
    closed = true;
    return firstChild;
  }

  /** Synchronized so that a second closer returns only when the memory is free. */
  private synchronized void release() {
    finalPeak = Math.max(finalPeak, LifetimeCalls.closeScope(handle));
    watch.cancel();
  }

  private synchronized boolean adopt(ScopeState child) {
    if (!closed) {
      child.next = firstChild;
      if (firstChild != null) {
        firstChild.previous = child;
      }
      firstChild = child;
    }
    return !closed;
  }

  private synchronized void removeChild(ScopeState child) {
    if (child.next != null) {
      child.next.previous = child.previous;
    }
    if (child.previous != null) {
      child.previous.next = child.next;
    } else if (firstChild == child) {
      firstChild = child.next;
    }
    child.previous = null;
    child.next = null;
  }

  @Override
  public String toString() {
    return "scope " + ReportCalls.quote(name());
  }
}
