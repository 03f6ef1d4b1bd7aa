package io.tensorscope.internal;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;

/** A lock that is held for a whole op. Whatever would stop an op also stops its wait for this. */
public final class StoppableLock {
  private static final long LOOK_MILLIS = 10;

  private final ReentrantLock lock = new ReentrantLock();

  /** Takes the lock, or throws as {@code op} would if it were stopped. */
  public void lock(String op) {
    ScopeState scope = ScopeStack.beginOp(op);
    while (!lock.tryLock() && !tryLockForAWhile()) {
      ScopeStack.beginOp(op);
      if (scope != null) {
        LifetimeCalls.nanosLeft(op, scope);
      }
    }
  }

  /** Gives the lock up. */
  public void unlock() {
    lock.unlock();
  }

  /** It leaves an interrupt set, for the scope to judge. */
  private boolean tryLockForAWhile() {
    boolean isInterrupted = Thread.interrupted();
    try {
      return lock.tryLock(LOOK_MILLIS, TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      isInterrupted = true;
      return false;
    } finally {
      if (isInterrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
