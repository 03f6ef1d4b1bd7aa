package io.tensorscope.internal;

import io.tensorscope.TensorInterruptedException;
import java.util.Locale;
import java.util.concurrent.locks.LockSupport;

/**
 * A new scope's wait for its reservation. It is driven by {@link #poll}, so that a thread can park
 * between polls and a coroutine can suspend. Closing it before it is granted closes the scope.
 */
public final class Admission implements AutoCloseable {
  // A closing scope wakes the first in line, but a closed tensor or another process does not.
  private static final long SHORTEST_PAUSE_NANOS = 1_000_000;
  private static final long LONGEST_PAUSE_NANOS = 50_000_000;

  private final String op;
  private final ScopeState scope;

  /** The current scope of whoever waits, or null. It need not be the parent. */
  private final ScopeState caller;

  private final Runnable waker;
  private final long start = System.nanoTime();
  private long pause = SHORTEST_PAUSE_NANOS;
  private boolean hasTried;
  private boolean granted;

  /** Joins the queue. Any thread may call {@code waker} when it is worth polling again. */
  public Admission(String op, ScopeState scope, ScopeState caller, Runnable waker) {
    this.op = op;
    this.scope = scope;
    this.caller = caller;
    this.waker = waker;
    scope.waitAs(this);
    scope.outerQueue.join(this);
  }

  /** Blocks until the reservation of {@code scope} is granted, or closes it and throws. */
  public static void await(String op, ScopeState scope) {
    Thread thread = Thread.currentThread();
    ScopeState caller = ScopeStack.currentState();
    try (Admission admission = new Admission(op, scope, caller, () -> LockSupport.unpark(thread))) {
      for (long nanos; (nanos = admission.poll()) > 0; ) {
        LockSupport.parkNanos(admission, nanos);
        if (thread.isInterrupted()) {
          throw new TensorInterruptedException(
              op + ": interrupted while " + scope + " waited for its reservation");
        }
      }
    }
  }

  /**
   * Returns zero once the reservation is granted, and otherwise the most nanoseconds to let pass
   * before polling again. Throws if the time is up or the scope has been closed.
   */
  public long poll() {
    long scopeLeft = LifetimeCalls.nanosLeft(op, scope);
    long left = scope.terms.waitNanos() - (System.nanoTime() - start);
    Admission first = scope.outerQueue.first();
    boolean mayTry = first == this || holdsUp(first);
    if (left <= 0 || scope.isClosed()) {
      LifetimeCalls.reserve(op, scope, mayTry, describeWait(mayTry));
      granted = true;
    } else if (mayTry) {
      granted = LifetimeCalls.tryReserve(op, scope, !hasTried);
      hasTried = true;
    }
    // Nothing announces that a waiter has come to hold up the first, so those that could must look.
    if (mayTry || caller != null || scope.parent() != null) {
      left = Math.min(left, mayTry ? pause : LONGEST_PAUSE_NANOS);
    }
    pause = mayTry ? Math.min(2 * pause, LONGEST_PAUSE_NANOS) : SHORTEST_PAUSE_NANOS;
    return granted ? 0 : Math.min(left, scopeLeft);
  }

  /**
   * Whether {@code first} may be waiting for memory that this waiter holds, so that neither would
   * ever be admitted. That is never so once granted reservations are all that is in its way, and so
   * those that pass it cannot starve it.
   */
  private boolean holdsUp(Admission first) {
    if (!holdsMemoryApartFrom(first)) {
      return false;
    }
    long shortfall = LifetimeCalls.shortfallBeyondReservations(first.scope.handle);
    return shortfall > -scope.outerQueue.reservedByWaiters();
  }

  private boolean holdsMemoryApartFrom(Admission other) {
    for (ScopeState innermost : new ScopeState[] {scope.parent(), caller}) {
      for (ScopeState held = innermost; held != null; held = held.parent()) {
        if (worksIn(held) && !other.worksIn(held) && LifetimeCalls.scopeCost(held.handle) > 0) {
          return true;
        }
      }
    }
    return false;
  }

  /** Whether this waiter keeps {@code held} in use, and that counts against the queue's limit. */
  private boolean worksIn(ScopeState held) {
    boolean isBelowLimit = held.outerQueue == scope.outerQueue;
    // Every waiter is a descendant of the scope with the limit, so that alone says nothing.
    boolean hasLimit = held.innerQueue == scope.outerQueue && !isBelowLimit;
    return (isBelowLimit && scope.isWithin(held))
        || ((isBelowLimit || hasLimit) && caller != null && caller.isWithin(held));
  }

  /** The reservation from this queue that cannot end while this waits, or null. */
  ScopeState heldReservation() {
    ScopeState held = caller;
    while (held != null && !(held.outerQueue == scope.outerQueue && held.hasReservation())) {
      held = held.parent();
    }
    return held;
  }

  void wake() {
    waker.run();
  }

  @Override
  public void close() {
    scope.waitAs(null);
    scope.outerQueue.leave(this);
    if (!granted) {
      scope.close();
    }
  }

  private String describeWait(boolean mayTry) {
    long millis = scope.terms.waitNanos() / 1_000_000;
    String time = millis == 0 ? "" : String.format(Locale.ROOT, " within %,d ms", millis);
    int ahead = mayTry ? 0 : scope.outerQueue.countAhead(this);
    return ahead == 0 ? time : time + ", with " + ahead + " waiting ahead of it";
  }
}
