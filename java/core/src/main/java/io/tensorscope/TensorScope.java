package io.tensorscope;

import io.tensorscope.internal.Admission;
import io.tensorscope.internal.Arguments;
import io.tensorscope.internal.Events;
import io.tensorscope.internal.HeldTensors;
import io.tensorscope.internal.ScopeStack;
import io.tensorscope.internal.ScopeState;
import java.util.concurrent.Executor;

/**
 * Owns tensors, limits their memory, and frees them all when it closes.
 *
 * <pre>{@code
 * try (TensorScope request = TensorScope.open("request", 256L << 20)) {
 *   return Tensor.of(floats, 32, 384).matmul(weights).toFloatArray();
 * }
 * }</pre>
 *
 * <p>A new tensor, even a view, belongs to the calling thread's current scope, never to that of an
 * operand. Threads inherit no scope. Every method is safe to call from any thread.
 */
public final class TensorScope implements AutoCloseable {
  final ScopeState state;

  /** Work that gives a result, and may throw one kind of checked exception. */
  @FunctionalInterface
  public interface Task<T, E extends Exception> {
    /** Does the work. */
    T call() throws E;
  }

  /** Work that gives no result, and may throw one kind of checked exception. */
  @FunctionalInterface
  public interface Action<E extends Exception> {
    /** Does the work. */
    void run() throws E;
  }

  /** A scope whose reservation, if it has one, is yet to be granted. */
  TensorScope(String op, ScopeOptions options, ScopeState defaultParent) {
    Arguments.present(op, "options", options);
    ScopeState parent = options.parent != null ? options.parent.state : defaultParent;
    this.state = ScopeState.create(op, options.terms, parent);
  }

  private static TensorScope admitted(String op, ScopeOptions options, ScopeState defaultParent) {
    TensorScope scope = new TensorScope(op, options, defaultParent);
    if (scope.state.hasReservation()) {
      Admission.await(op, scope.state);
    }
    return scope;
  }

  /**
   * Makes a child of the current scope, which is current on this thread until it closes.
   *
   * <p>This is for blocking code. A coroutine that suspends with a scope open leaves it current for
   * whatever its thread runs next; use {@code withTensorScope} there.
   */
  public static TensorScope open() {
    return open(ScopeOptions.DEFAULTS);
  }

  /** As {@link #open()}, with a name for messages. */
  public static TensorScope open(String name) {
    return open(ScopeOptions.named(name));
  }

  /** As {@link #open()}, with a name and a limit on what it and its descendants may hold. */
  public static TensorScope open(String name, long limitBytes) {
    return open(ScopeOptions.named(name).limit(limitBytes));
  }

  /** As {@link #open()}, with options, which may name another parent. */
  public static TensorScope open(ScopeOptions options) {
    TensorScope scope = admitted("open", options, ScopeStack.currentState());
    ScopeStack.push(scope);
    scope.state.heldByThisThread();
    return scope;
  }

  /**
   * Makes a scope that is not current and has no parent: for weights, caches and asynchronous
   * requests. Use it through {@link #callInside}, {@link #executor} or {@link Tensor#moveTo}.
   */
  public static TensorScope create() {
    return create(ScopeOptions.DEFAULTS);
  }

  /** As {@link #create()}, with a name for messages. */
  public static TensorScope create(String name) {
    return create(ScopeOptions.named(name));
  }

  /** As {@link #create()}, with a name and a limit on what it and its descendants may hold. */
  public static TensorScope create(String name, long limitBytes) {
    return create(ScopeOptions.named(name).limit(limitBytes));
  }

  /** As {@link #create()}, with options, which may name a parent. */
  public static TensorScope create(ScopeOptions options) {
    TensorScope scope = admitted("create", options, null);
    scope.state.heldByReferences();
    return scope;
  }

  /** The calling thread's current scope, or null if it has none. */
  public static TensorScope current() {
    return ScopeStack.current();
  }

  /**
   * Runs {@code block} in a new child scope, hands its result to the caller's scope, and frees all
   * else that it made. A result that belongs to some other scope stays there.
   *
   * <p>In a loop, every result stays until the caller's scope closes. {@link TensorLoop} keeps only
   * the latest.
   */
  public static <E extends Exception> Tensor compute(Task<Tensor, E> block) throws E {
    Arguments.present("compute", "block", block);
    ScopeState caller = ScopeStack.currentState();
    try (TensorScope child = new TensorScope("compute", ScopeOptions.DEFAULTS, caller)) {
      Tensor result = child.callInside(block);
      if (result != null) {
        result.state.leave("compute", result, child.state, caller);
      }
      return result;
    }
  }

  /**
   * As {@link #compute}, for several results: {@code Svd svd = computeAll(() -> svd(x.add(y)))}.
   *
   * <p>It keeps every tensor and packed weight in the result, which may be a record, a Kotlin data
   * class, value class or pair, a collection, a map, an array or an {@code Optional}, nested at
   * will and with other values among them. It does not look into objects of other classes.
   *
   * @throws IllegalArgumentException if the result has a field that it would not look into, and
   *     that is declared as a tensor or as an array, a collection or a map of them
   */
  public static <T, E extends Exception> T computeAll(Task<T, E> block) throws E {
    Arguments.present("computeAll", "block", block);
    ScopeState caller = ScopeStack.currentState();
    try (TensorScope child = new TensorScope("computeAll", ScopeOptions.DEFAULTS, caller)) {
      T result = child.callInside(block);
      HeldTensors.of("computeAll", result).handOver(child.state, caller);
      return result;
    }
  }

  /**
   * Runs {@code task} with this scope current, and then restores the thread's own scopes. Several
   * threads may do so at once. If the scope is closed, the task gets a {@link
   * TensorClosedException} when it makes a tensor.
   */
  public <T, E extends Exception> T callInside(Task<T, E> task) throws E {
    Arguments.present("callInside", "task", task);
    ScopeStack saved = ScopeStack.enter(this);
    try {
      return task.call();
    } finally {
      ScopeStack.restore(saved);
    }
  }

  /** As {@link #callInside}, for work that gives no result. */
  public <E extends Exception> void runInside(Action<E> action) throws E {
    Arguments.present("runInside", "action", action);
    ScopeStack saved = ScopeStack.enter(this);
    try {
      action.run();
    } finally {
      ScopeStack.restore(saved);
    }
  }

  /** An executor that runs each task on {@code delegate}, inside this scope. */
  public Executor executor(Executor delegate) {
    Arguments.present("executor", "delegate", delegate);
    return task -> {
      Action<RuntimeException> action = Arguments.present("execute", "task", task)::run;
      delegate.execute(() -> runInside(action));
    };
  }

  /** The name by which messages refer to this scope. */
  public String name() {
    return state.name();
  }

  /**
   * The bytes charged to this scope and its descendants: their tensors, a few hundred bytes of
   * bookkeeping for each, the working memory of running ops, and its descendants' reservations.
   * Zero once closed.
   */
  public long usedBytes() {
    return state.usedBytes();
  }

  /** The greatest value that {@link #usedBytes()} has had. It can be read after closing. */
  public long peakBytes() {
    return state.peakBytes();
  }

  /** Whether this scope or an ancestor has been closed. */
  public boolean isClosed() {
    return state.isClosed();
  }

  /**
   * Closes this scope's children and tensors, and frees their memory now. An op that is running in
   * one of these scopes stops with {@link TensorClosedException}, and memory that any op is using
   * is freed when that op ends. Closing again does nothing.
   */
  @Override
  public void close() {
    state.close();
    // Pops it, if it was current here, so that an idle thread holds on to nothing.
    ScopeStack.save();
    Events.flushLog();
  }

  @Override
  public String toString() {
    return state.toString();
  }
}
