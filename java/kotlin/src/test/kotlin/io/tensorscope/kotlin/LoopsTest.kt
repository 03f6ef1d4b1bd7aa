package io.tensorscope.kotlin

import io.tensorscope.Tensor
import io.tensorscope.TensorLoop
import io.tensorscope.TensorScope
import kotlinx.coroutines.CoroutineStart
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.awaitCancellation
import kotlinx.coroutines.cancelAndJoin
import kotlinx.coroutines.launch
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.withContext
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.assertThrows
import kotlin.math.PI
import kotlin.math.cos
import kotlin.math.pow

class LoopsTest : LeakCheck() {
  @JvmInline
  private value class Velocity(val value: Tensor)

  private data class Body(private val position: Tensor, val velocity: Velocity, val time: Int) {
    fun moved() = Body(position + velocity.value, Velocity(velocity.value - 1), time + 1)

    fun height() = position.getLong()
  }

  @Test
  fun `a thousand steps of a stencil take under twenty states`(): Unit = tensorScope {
    val hill = computeTensor { linspace(0, PI, 256).sin().let { it.reshape(-1, 1) * it } }
    val heat = TensorLoop.of(hill)
    repeat(1000) {
      heat.step { u ->
        val around = u[":-2, 1:-1"] + u["2:, 1:-1"] + u["1:-1, :-2"] + u["1:-1, 2:"]
        (u["1:-1, 1:-1"] + 0.2 * (around - 4 * u["1:-1, 1:-1"])).pad(1)
      }
    }

    assertThat(TensorScope.current().peakBytes()).isLessThan(20 * 8 * hill.size)
    val decay = (1 - 0.8 * (1 - cos(PI / 255))).pow(1000)
    assertThat((heat.state() - hill * decay).abs().max().getDouble()).isLessThan(1e-12)
  }

  @Test
  fun `pairs and data classes carry several tensors`(): Unit = tensorScope {
    val fall = TensorLoop.of(Body(vector(0), Velocity(vector(0)), 0))
    while (fall.state().time < 10) fall.step { it.moved() }
    val (low, high) = computeTensors { vector(4, 9).let { it.min() to it.max() } }

    assertThat(fall.state().height()).isEqualTo(-45)
    assertValues(high - low, 5)
  }

  data class WithBody(val x: Tensor) {
    val doubled = x * 2
  }

  @Test
  fun `a Result is looked into, and a property that would be lost is refused`(): Unit = tensorScope {
    assertValues(computeTensors { runCatching { vector(1, 2) } }.getOrThrow(), 1, 2)
    assertThat(computeTensors { runCatching { vector(1).reshape(2) } }.isFailure).isTrue()
    assertThrows<IllegalArgumentException> { computeTensors { WithBody(vector(1)) }.doubled }
  }

  @Test
  fun `a pass may suspend, and a cancelled one changes nothing`(): Unit = runBlocking {
    withTensorScope {
      val loop = TensorLoop.of(computeTensorsSuspending { vector(1) to vector(2) })
      loop.stepSuspending { (a, b) -> b.copy() to withContext(Dispatchers.Default) { a + b } }
      val used = TensorScope.current().usedBytes()
      loop.stepSuspending { (a, b) -> b to withContext(Dispatchers.Default) { a + b } }
      launch(start = CoroutineStart.UNDISPATCHED) {
        loop.stepSuspending { (a, b) -> (a + b).let { awaitCancellation() } }
      }.cancelAndJoin()

      assertThat(TensorScope.current().usedBytes()).isEqualTo(used)
      assertValues(loop.state().toList().concat(), 3, 5)
    }
  }
}
