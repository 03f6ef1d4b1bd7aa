package io.tensorscope.internal;

/** The state of the coroutine that a thread is running. Only this library implements it. */
public interface Cancellation {
  /** Whether the coroutine has been cancelled. The native side calls this during an op. */
  boolean isCancelled();

  /** Throws the coroutine's own {@code CancellationException}, if it has been cancelled. */
  void throwIfCancelled();
}
