package io.tensorscope.internal;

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

  private ScopeStack(TensorScope scope, ScopeStack below, boolean opened) {
    this.scope = scope;
    this.state = Access.INSTANCE.state(scope);
    this.below = below;
    this.opened = opened;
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

  /** Makes a scope current on this thread until it closes. */
  public static void push(TensorScope scope) {
    ScopeStack top = save();
    // Scopes that each outlive the one before would otherwise pile up under the top.
    while (top != null && top.below != null && top.below.isSpent()) {
      top = new ScopeStack(top.scope, top.below.below, top.opened);
    }
    TOP.set(new ScopeStack(scope, top, true));
  }

  /** Makes a scope the only one on this thread's stack, and returns the stack to restore. */
  public static ScopeStack enter(TensorScope scope) {
    ScopeStack saved = save();
    TOP.set(new ScopeStack(scope, null, false));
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
