@file:JvmName("Tensors")
@file:JvmMultifileClass

package io.tensorscope.kotlin

import io.tensorscope.Tensor
import io.tensorscope.TensorInterruptedException
import io.tensorscope.onnx.OnnxModel
import kotlinx.coroutines.CoroutineDispatcher
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.currentCoroutineContext
import kotlinx.coroutines.runInterruptible

/**
 * As [OnnxModel.run], on a thread of [dispatcher] while the caller is suspended. Cancelling the
 * coroutine stops the run, and frees all that it has made.
 *
 * The outputs belong to the caller's scope, such as that of [withTensorScope].
 */
public suspend fun OnnxModel.runSuspending(
  inputs: Map<String, Tensor>,
  dispatcher: CoroutineDispatcher = Dispatchers.Default,
): Map<String, Tensor> {
  val scope = currentCoroutineContext().callersScope()
  // Kept out here, since runInterruptible drops the result of a block that ends after cancellation.
  var outputs = emptyMap<String, Tensor>()
  try {
    runInterruptible(if (scope == null) dispatcher else dispatcher + scope.asContextElement()) {
      try {
        outputs = run(inputs)
      } catch (stopped: TensorInterruptedException) {
        // Whoever throws InterruptedException clears the flag.
        Thread.interrupted()
        throw InterruptedException(stopped.message)
      }
    }
  } catch (failure: Throwable) {
    outputs.values.forEach(Tensor::close)
    throw failure
  }
  return outputs
}
