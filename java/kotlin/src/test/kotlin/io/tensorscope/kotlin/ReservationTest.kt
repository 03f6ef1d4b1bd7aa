package io.tensorscope.kotlin

import io.tensorscope.DType.UINT8
import io.tensorscope.ScopeOptions
import io.tensorscope.Tensor
import io.tensorscope.TensorOutOfMemoryException
import io.tensorscope.TensorScope
import kotlinx.coroutines.CoroutineStart.UNDISPATCHED
import kotlinx.coroutines.awaitCancellation
import kotlinx.coroutines.cancelAndJoin
import kotlinx.coroutines.joinAll
import kotlinx.coroutines.launch
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.yield
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.Timeout
import org.junit.jupiter.api.assertThrows
import java.time.Duration

/** Each test has one thread, so a wait that blocked it would never end. */
@Timeout(120)
class ReservationTest : LeakCheck() {
  private fun request(bytes: Long, timeout: Duration = Duration.ofHours(1)) =
    ScopeOptions.named("request").reserve(bytes, timeout)

  @Test
  fun `requests suspend and are admitted in order of arrival`(): Unit = runBlocking {
    val admitted = mutableListOf<Int>()
    withTensorScope("server", limit = 10.MiB) {
      List(200) { id ->
        launch(start = UNDISPATCHED) {
          withTensorScope(request((1 + id * 7 % 9).MiB)) {
            admitted += id
            yield()
            Tensor.ones(UINT8, (1 + id * 7 % 9).MiB - 8.KiB)
          }
        }
      }.joinAll()
    }

    assertThat(admitted).isEqualTo(List(200) { it })
  }

  @Test
  fun `a wait ends by cancellation or by its timeout, and gives up its place`(): Unit = runBlocking {
    withTensorScope("server", limit = 10.MiB) {
      val busy = launch(start = UNDISPATCHED) { withTensorScope(request(6.MiB)) { awaitCancellation() } }
      launch(start = UNDISPATCHED) { withTensorScope(request(9.MiB)) {} }.cancelAndJoin()
      assertThrows<TensorOutOfMemoryException> { withTensorScope(request(9.MiB, Duration.ofMillis(20))) {} }

      withTensorScope(request(4.MiB, Duration.ZERO)) {}
      busy.cancelAndJoin()
      assertThat(TensorScope.current().usedBytes()).isZero()
    }
  }
}
