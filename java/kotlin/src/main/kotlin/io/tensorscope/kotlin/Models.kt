@file:JvmName("Tensors")
@file:JvmMultifileClass

package io.tensorscope.kotlin

import io.tensorscope.Tensor
import io.tensorscope.onnx.LoadOptions
import io.tensorscope.onnx.NodeProfile
import io.tensorscope.onnx.OnnxModel
import io.tensorscope.onnx.OnnxValue
import io.tensorscope.onnx.RunOptions
import kotlinx.coroutines.CoroutineDispatcher
import kotlinx.coroutines.Dispatchers

/** [LoadOptions] by name. */
public fun loadOptions(mapWeights: Boolean = false, freezeInitializers: Boolean = false): LoadOptions =
  LoadOptions.defaults()
    .let { if (mapWeights) it.mapWeights() else it }
    .let { if (freezeInitializers) it.freezeInitializers() else it }

/** [RunOptions] by name. */
public fun runOptions(
  outputs: Collection<String>? = null,
  giveUpInputs: Collection<String>? = null,
  seed: Long? = null,
  maxLoopPasses: Long? = null,
  onProfile: ((List<NodeProfile>) -> Unit)? = null,
): RunOptions = RunOptions.defaults()
  .given(outputs) { this.outputs(it) }
  .given(giveUpInputs) { this.giveUpInputs(it) }
  .given(seed, RunOptions::seed)
  .given(maxLoopPasses, RunOptions::maxLoopPasses)
  .given(onProfile) { listener -> this.onProfile { listener(it) } }

/**
 * As [OnnxModel.run], on a thread of [dispatcher] while the caller is suspended. Cancelling the
 * coroutine stops the run, and frees all that it has made.
 *
 * The outputs belong to the caller's scope, such as that of [withTensorScope].
 */
public suspend fun OnnxModel.runSuspending(
  inputs: Map<String, Tensor>,
  dispatcher: CoroutineDispatcher = Dispatchers.Default,
): Map<String, Tensor> = runSuspending(inputs, RunOptions.defaults(), dispatcher)

/**
 * As [runSuspending], with options. If it is cancelled just as the run ends, the inputs that it
 * gave up are closed along with its outputs.
 */
public suspend fun OnnxModel.runSuspending(
  inputs: Map<String, Tensor>,
  options: RunOptions,
  dispatcher: CoroutineDispatcher = Dispatchers.Default,
): Map<String, Tensor> = cancellably(dispatcher) { run(inputs, options) }

/** As [runSuspending], for [OnnxModel.runValues]. */
public suspend fun OnnxModel.runValuesSuspending(
  inputs: Map<String, OnnxValue>,
  options: RunOptions = RunOptions.defaults(),
  dispatcher: CoroutineDispatcher = Dispatchers.Default,
): Map<String, OnnxValue> = cancellably(dispatcher) { runValues(inputs, options) }
