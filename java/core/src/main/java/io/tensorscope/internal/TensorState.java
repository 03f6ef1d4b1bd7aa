package io.tensorscope.internal;

import io.tensorscope.DType;
import io.tensorscope.Shape;
import io.tensorscope.Tensor;
import io.tensorscope.TensorClosedException;
import java.lang.ref.Reference;

/** A tensor's handle, and what must still be known of it after it is closed. */
public final class TensorState {
  final long handle;
  private final DType dtype;
  private final Shape shape;

  // One of these two is null. They change under this object's lock; the native side has the truth,
  // so a stale read can only misname the scope in a message.
  private ScopeState scope;
  private Reaper.Watch watch;

  private boolean wasClosed;
  private boolean wasRetired;

  // The user's lines, if tracing was on.
  private String madeAt;
  private String closedAt;

  TensorState(long handle, DType dtype, Shape shape, ScopeState scope) {
    this.handle = handle;
    this.dtype = dtype;
    this.shape = shape;
    this.scope = scope;
    this.watch = scope == null ? Reaper.watchTensor(this, handle) : null;
    if (Tracing.isActive()) {
      madeAt = Tracing.made(this);
    }
  }

  /** The type of the elements. */
  public DType dtype() {
    return dtype;
  }

  /** The length of each axis. */
  public Shape shape() {
    return shape;
  }

  /** The owner, or null. */
  public synchronized ScopeState scope() {
    return scope;
  }

  /** Whether the tensor or its scope has been closed. */
  public boolean isClosed() {
    boolean open = LifetimeCalls.isOpen(handle);
    Reference.reachabilityFence(this);
    return !open;
  }

  /** Returns this, unless the tensor is closed. It asks the native side only if that is likely. */
  public TensorState open(String op) {
    ScopeState owner = scope;
    if ((wasClosed || (owner != null && owner.isClosed())) && isClosed()) {
      throw new TensorClosedException(op + ": " + describeClosed());
    }
    return this;
  }

  /** Closes the tensor, if it is open. */
  public void close() {
    if (madeAt != null && !isClosed()) {
      closedAt = Tracing.site();
    }
    wasClosed = true;
    LifetimeCalls.closeTensor(handle);
    Reaper.Watch current = watch;
    if (current != null) {
      current.cancel();
    }
  }

  /** Gives {@code tensor}, whose state this is, to {@code target}, or to no scope if null. */
  public synchronized void move(String op, Tensor tensor, ScopeState target) {
    // The watch comes first, since making it can fail and the move cannot then be undone.
    if (target == null && watch == null) {
      watch = Reaper.watchTensor(this, handle);
    }
    try {
      LifetimeCalls.moveTensor(op, tensor, target);
      scope = target;
    } finally {
      if (scope != null && watch != null) {
        watch.cancel();
        watch = null;
      }
    }
  }

  /**
   * Gives {@code tensor} to {@code target} if closing {@code block} would close it, and says so.
   */
  public synchronized boolean leave(String op, Tensor tensor, ScopeState block, ScopeState target) {
    boolean isInside = scope != null && scope.isWithin(block);
    if (isInside) {
      move(op, tensor, target);
    }
    return isInside;
  }

  /** Closes a loop's old state, unless the user has moved it from the loop's scope. */
  public void retire(ScopeState home) {
    if (scope() == home) {
      wasRetired = true;
      close();
    }
  }

  /** The line that made it, or null if tracing was off. */
  public String madeAt() {
    return madeAt;
  }

  String describeClosed() {
    ScopeState owner = scope;
    String closer = closedAt != null || owner == null ? closedAt : owner.closedAt();
    return this
        + " is closed"
        + (madeAt == null ? "" : "\n  made at " + madeAt)
        + (closer == null ? "" : "\n  closed at " + closer)
        + remedy();
  }

  /** None if the user closed this very tensor. */
  private String remedy() {
    if (wasRetired) {
      return "\n  A later step of its TensorLoop replaced it."
          + " Compare two states inside the pass, or keep a copy().";
    }
    return wasClosed
        ? ""
        : "\n  Its scope freed it. To keep results, use TensorScope.compute or computeAll."
            + "\n  To carry them from pass to pass, as in u = step(u), use a TensorLoop.";
  }

  @Override
  public String toString() {
    ScopeState owner = scope;
    String description = dtype.toString() + shape;
    return owner == null ? "unscoped " + description : description + " of " + owner;
  }
}
