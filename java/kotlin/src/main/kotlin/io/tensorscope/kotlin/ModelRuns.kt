package io.tensorscope.kotlin

import io.tensorscope.Tensor
import io.tensorscope.TensorInterruptedException
import io.tensorscope.onnx.OnnxValue
import kotlinx.coroutines.CoroutineDispatcher
import kotlinx.coroutines.currentCoroutineContext
import kotlinx.coroutines.runInterruptible

internal fun closeTensors(value: OnnxValue) {
  when (value) {
    is OnnxValue.Numbers -> value.tensor().close()
    is OnnxValue.Sequence -> value.items().forEach(::closeTensors)
    else -> {}
  }
}

/** Runs a model on [dispatcher], and [discard]s outputs that a cancelled caller will not get. */
internal suspend fun <T> cancellably(
  dispatcher: CoroutineDispatcher,
  discard: (T) -> Unit,
  run: () -> Map<String, T>,
): Map<String, T> {
  val scope = currentCoroutineContext().callersScope()
  // Kept out here, since runInterruptible drops the result of a block that ends after cancellation.
  var outputs = emptyMap<String, T>()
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
    outputs.values.forEach(discard)
    throw failure
  }
  return outputs
}

/** The same, for a model with one output. */
internal suspend fun cancellablyOne(dispatcher: CoroutineDispatcher, run: () -> Tensor): Tensor =
  cancellably(dispatcher, Tensor::close) { mapOf("result" to run()) }.values.single()
