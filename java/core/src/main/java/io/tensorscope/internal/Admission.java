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
  private final Runnable waker;
  private final long start = System.nanoTime();
  private long pause = SHORTEST_PAUSE_NANOS;
  private boolean hasTried;
  private boolean granted;

  /** Joins the queue. Any thread may call {@code waker} when it is worth polling again. */
  public Admission(String op, ScopeState scope, Runnable waker) {
    this.op = op;
    this.scope = scope;
    this.waker = waker;
    scope.waitAs(this);
    scope.outerQueue.join(this);
  }

  /** Blocks until the reservation of {@code scope} is granted, or closes it and throws. */
  public static void await(String op, ScopeState scope) {
    Thread thread = Thread.currentThread();
    try (Admission admission = new Admission(op, scope, () -> LockSupport.unpark(thread))) {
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
    long left = scope.terms.timeoutNanos() - (System.nanoTime() - start);
    boolean isFirst = scope.outerQueue.isFirst(this);
    if (left <= 0 || scope.isClosed()) {
      LifetimeCalls.reserve(op, scope, isFirst, describeWait(isFirst));
      granted = true;
    } else if (isFirst) {
      granted = LifetimeCalls.tryReserve(op, scope, !hasTried);
      hasTried = true;
      left = Math.min(left, pause);
      pause = Math.min(2 * pause, LONGEST_PAUSE_NANOS);
    }
    return granted ? 0 : left;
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

  private String describeWait(boolean isFirst) {
    long millis = scope.terms.timeoutNanos() / 1_000_000;
    String time = millis == 0 ? "" : String.format(Locale.ROOT, " within %,d ms", millis);
    int ahead = isFirst ? 0 : scope.outerQueue.countAhead(this);
    return ahead == 0 ? time : time + ", with " + ahead + " waiting ahead of it";
  }
}
