package io.tensorscope.kotlin

import io.tensorscope.DType.FLOAT32
import io.tensorscope.Tensor
import io.tensorscope.TensorInterruptedException
import io.tensorscope.TensorScope
import io.tensorscope.TensorTimeoutException
import io.tensorscope.nn.Nn
import kotlinx.coroutines.CancellationException
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.NonCancellable
import kotlinx.coroutines.async
import kotlinx.coroutines.awaitCancellation
import kotlinx.coroutines.cancel
import kotlinx.coroutines.coroutineScope
import kotlinx.coroutines.delay
import kotlinx.coroutines.launch
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.withContext
import kotlinx.coroutines.withTimeoutOrNull
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.assertThrows
import kotlin.time.Duration
import kotlin.time.Duration.Companion.seconds
import kotlin.time.measureTime

class StoppingTest : LeakCheck() {
  /** It takes many seconds if left alone. */
  private fun longOp(): Tensor = Tensor.ones(FLOAT32, 1, 1, 1 shl 18, 16).let { Nn.attention(it, it, it) }

  @Test
  fun `cancelling one coroutine stops its op, and fails no other`(): Unit = runBlocking {
    withTensorScope(interruptible = true) {
      val scope = TensorScope.current()
      val work = async(Dispatchers.Default) { longOp() }
      while (scope.peakBytes() < 32.MiB) delay(1)
      work.cancel("no longer wanted")

      assertThat(measureTime { work.join() }).isLessThan(3.seconds)
      assertThat(assertThrows<CancellationException> { work.await() }).hasMessage("no longer wanted")
      assertValues(vector(1) + 1, 2)
    }
  }

  @Test
  fun `withTimeout stops an op that follows a suspension`(): Unit = runBlocking(Dispatchers.Default) {
    val taken = measureTime {
      val result = withTimeoutOrNull(300) {
        withTensorScope(interruptible = true) {
          coroutineScope { delay(1) }
          computeTensor { longOp() }
        }
      }
      assertThat(result).isNull()
    }
    assertThat(taken).isLessThan(4.seconds)
  }

  @Test
  fun `ops go on after an inner timeout, in NonCancellable, and where nobody asked`(): Unit = runBlocking {
    val reached = mutableListOf<Long>()
    launch {
      withTensorScope {
        withTensorScope(interruptible = true) {
          withTimeoutOrNull(1) { awaitCancellation() }
          reached += vector(1).getLong(0)
        }
        cancel()
        reached += vector(2).getLong(0)
        tensorScope(interruptible = true) { assertThrows<CancellationException> { vector(0) } }
        withContext(NonCancellable) { reached += tensorScope(interruptible = true) { vector(3).getLong(0) } }
      }
    }.join()

    assertThat(reached).containsExactly(1, 2, 3)
  }

  @Test
  fun `the options have names`(): Unit = runBlocking {
    assertThrows<TensorTimeoutException> { tensorScope(timeout = Duration.ZERO) { vector(1) } }
    assertThrows<TensorTimeoutException> { withTensorScope("request", 1.MiB, Duration.ZERO) { vector(1) } }
    tensorScope("request", timeout = Duration.INFINITE, interruptible = true) {
      val x = vector(1)
      Thread.currentThread().interrupt()
      assertThrows<TensorInterruptedException> { x + x }
      assertThat(Thread.interrupted()).isTrue()
    }
  }
}
