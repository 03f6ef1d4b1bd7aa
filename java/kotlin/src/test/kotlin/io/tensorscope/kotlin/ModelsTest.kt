package io.tensorscope.kotlin

import io.tensorscope.DType
import io.tensorscope.Tensor
import io.tensorscope.TensorOutOfMemoryException
import io.tensorscope.TensorScope
import io.tensorscope.onnx.OnnxModel
import io.tensorscope.onnx.OnnxValue
import kotlinx.coroutines.cancelAndJoin
import kotlinx.coroutines.launch
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.yield
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.assertThrows
import java.nio.file.Path

class ModelsTest : LeakCheck() {
  /** Negates `x` many times, and last of all makes a copy 64 times as large. */
  private fun load() = OnnxModel.load(Path.of("../core/src/test/resources/io/tensorscope/onnx/chain.onnx"))

  @Test
  fun outputsJoinTheCoroutinesScope(): Unit = runBlocking {
    load().use { model ->
      val values = floatArrayOf(3f)
      val result =
        withTensorScope("request", limit = 64.MiB) {
          model.runSuspending(mapOf("x" to Tensor.of(values))).getValue("y").toFloatArray()
        }
      assertThat(result).hasSize(64).containsOnly(3f)

      val x = Tensor.zeros(DType.FLOAT32, 1 shl 16)
      x.use {
        assertThrows<TensorOutOfMemoryException> {
          withTensorScope(limit = 1.MiB) { model.runSuspending(mapOf("x" to x)) }
        }
      }
    }
  }

  @Test
  fun optionsAndValuesReachTheRun(): Unit = runBlocking {
    OnnxModel.load(
      Path.of("../core/src/test/resources/io/tensorscope/onnx/labels.onnx"),
      loadOptions(freezeInitializers = true),
    ).use { model ->
      withTensorScope {
        val inputs = mapOf("city" to OnnxValue.of(listOf("Lima"), 1, 1))
        var nodes = 0
        val outputs = model.runValuesSuspending(inputs, runOptions(listOf("code"), onProfile = { nodes = it.size }))
        assertThat(nodes).isPositive()
        assertThat(outputs.getValue("code").asTensor().toLongArray()).containsExactly(2)
      }
    }
  }

  @Test
  fun cancellingStopsTheRun(): Unit = runBlocking {
    load().use { model ->
      withTensorScope {
        val x = Tensor.ones(DType.FLOAT32, 1 shl 21)
        val scope = TensorScope.current()
        val before = scope.usedBytes()
        val job = launch { model.runSuspending(mapOf("x" to x)) }
        while (scope.peakBytes() == before) yield()
        job.cancelAndJoin()
        assertThat(scope.usedBytes()).isEqualTo(before)
        assertThat(scope.peakBytes()).describedAs("the last node has not run").isLessThan(4 * before)
      }
    }
  }
}
