package io.tensorscope.internal;

import io.tensorscope.TensorInterruptedException;
import io.tensorscope.TensorScope;

/**
 * Each thread's stack of current scopes. It is immutable, so saving it is reading one reference.
 *
 * <p>An empty stack is null, so an idle thread does not keep our class loader alive.
 */
public final class ScopeStack {
  private static final ThreadLocal<ScopeStack> TOP = new ThreadLocal<>();

  private final TensorScope scope;
  private final ScopeState state;
  private final ScopeStack below;

  /** An opened scope is popped once closed. An entered one stays, so that its task is told. */
  private final boolean opened;

  /** Of the coroutine in which the scope became current, or null. */
  private final Cancellation cancellation;

  private ScopeStack(
      TensorScope scope, ScopeStack below, boolean opened, Cancellation cancellation) {
    this.scope = scope;
    this.state = Access.INSTANCE.state(scope);
    this.below = below;
    this.opened = opened;
    this.cancellation = cancellation;
  }

  /** The calling thread's current scope, or null. */
  public static TensorScope current() {
    ScopeStack top = save();
    return top == null ? null : top.scope;
  }

  /** The state of {@link #current}. */
  public static ScopeState currentState() {
    ScopeStack top = save();
    return top == null ? null : top.state;
  }

  /** The state of {@link #current}, for an op that is about to start. Throws if it should not. */
  static ScopeState beginOp(Object op) {
    Events.flushLog();
    ScopeState scope = currentState();
    if (scope != null && scope.isInterruptible) {
      checkInterrupt(op);
    }
    return scope;
  }

  /** Throws if the thread is interrupted, or if {@link #isCancelled}. */
  public static void checkInterrupt(Object op) {
    if (Thread.currentThread().isInterrupted() || isCancelled()) {
      throw interruption(op);
    }
  }

  /**
   * Whether the thread runs a cancelled coroutine in an interruptible scope. The native side calls
   * this.
   */
  static boolean isCancelled() {
    ScopeStack top = save();
    return top != null
        && top.state.isInterruptible
        && top.cancellation != null
        && top.cancellation.isCancelled();
  }

  /**
   * The exception for an op that was told to stop. In a cancelled coroutine it throws that
   * coroutine's own, since any other would fail the coroutine's parent.
   */
  static RuntimeException interruption(Object op) {
    if (isCancelled()) {
      save().cancellation.throwIfCancelled();
    }
    return new TensorInterruptedException(op + ": interrupted");
  }

  /** The topmost scope of this stack that can still be current, or null. */
  public TensorScope top() {
    ScopeStack top = this;
    while (top != null && top.isSpent()) {
      top = top.below;
    }
    return top == null ? null : top.scope;
  }

  /** Makes a scope current on this thread until it closes. */
  public static void push(TensorScope scope) {
    ScopeStack top = save();
    // Scopes that each outlive the one before would otherwise pile up under the top.
    while (top != null && top.below != null && top.below.isSpent()) {
      top = new ScopeStack(top.scope, top.below.below, top.opened, top.cancellation);
    }
    TOP.set(new ScopeStack(scope, top, true, top == null ? null : top.cancellation));
  }

  /** Makes a scope the only one on this thread's stack, and returns the stack to restore. */
  public static ScopeStack enter(TensorScope scope) {
    ScopeStack saved = save();
    TOP.set(new ScopeStack(scope, null, false, saved == null ? null : saved.cancellation));
    return saved;
  }

  /** As {@link #enter(TensorScope)}, for a coroutine that resumes on this thread. */
  public static ScopeStack enter(TensorScope scope, Cancellation cancellation) {
    ScopeStack saved = save();
    TOP.set(new ScopeStack(scope, null, false, cancellation));
    return saved;
  }

  /** The calling thread's whole stack, after popping the opened scopes that have closed. */
  public static ScopeStack save() {
    ScopeStack top = TOP.get();
    while (top != null && top.isSpent()) {
      top = top.below;
      TOP.set(top);
    }
    return top;
  }

  /** Replaces the calling thread's stack. Null is the empty one. */
  public static void restore(ScopeStack saved) {
    TOP.set(saved);
  }

  private boolean isSpent() {
    return opened && state.isClosed();
  }
}
