package io.tensorscope.kotlin

import io.tensorscope.TensorInterruptedException
import io.tensorscope.internal.HeldTensors
import kotlinx.coroutines.CoroutineDispatcher
import kotlinx.coroutines.currentCoroutineContext
import kotlinx.coroutines.runInterruptible

/** Runs a model on [dispatcher], and closes outputs that a cancelled caller will not get. */
internal suspend fun <T : Any> cancellably(dispatcher: CoroutineDispatcher, run: () -> T): T {
  val scope = currentCoroutineContext().callersScope()
  // Kept out here, since runInterruptible drops the result of a block that ends after cancellation.
  var outputs: T? = null
  try {
    runInterruptible(if (scope == null) dispatcher else dispatcher + scope.asContextElement()) {
      try {
        outputs = run()
      } catch (stopped: TensorInterruptedException) {
        // Whoever throws InterruptedException clears the flag.
        Thread.interrupted()
        throw InterruptedException(stopped.message)
      }
    }
  } catch (failure: Throwable) {
    HeldTensors.of("runSuspending", outputs).close()
    throw failure
  }
  return checkNotNull(outputs)
}
