package io.tensorscope.kotlin

import io.tensorscope.DType.FLOAT32
import io.tensorscope.ScopeOptions
import io.tensorscope.Tensor
import io.tensorscope.TensorOutOfMemoryException
import io.tensorscope.TensorScope
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.assertThrows
import java.io.IOException

class ScopesTest : LeakCheck() {
  @Test
  fun `a scope returns its block's value and frees its tensors`() {
    val made: Tensor
    val size = tensorScope {
      made = vector(1, 2)
      made.size()
    }

    assertThat(size).isEqualTo(2)
    assertThat(made.isClosed).isTrue()
  }

  @Test
  fun `a limit binds the scope's descendants`() {
    val refusal = assertThrows<TensorOutOfMemoryException> {
      tensorScope("request", limit = 1.MiB) { tensorScope { Tensor.zeros(FLOAT32, 1 shl 20) } }
    }

    assertThat(refusal.scopeName()).isEqualTo("request")
    assertThat(refusal.limitBytes()).isEqualTo(1_048_576)
  }

  @Test
  fun `options may name another parent`() {
    TensorScope.create("other").use { other ->
      tensorScope(ScopeOptions.named("child").parent(other)) {
        vector(1)
        assertThat(other.usedBytes()).isPositive()
      }
    }
  }

  @Test
  fun `computeTensor keeps only its result`() {
    tensorScope {
      lateinit var intermediate: Tensor
      val result = computeTensor {
        intermediate = vector(1, 2)
        intermediate.flip()
      }

      assertThat(intermediate.isClosed).isTrue()
      assertValues(result, 2, 1)
    }
  }

  @Test
  fun `a checked exception passes through computeTensor as it is`() {
    assertThrows<IOException> { computeTensor { throw IOException(vector(1).toString()) } }
  }

  @Test
  fun `sizes are binary, 64-bit and checked`() {
    assertThat(listOf(3.KiB, 256.MiB, 8.GiB, 8L.GiB))
      .containsExactly(3072, 268_435_456, 8_589_934_592, 8_589_934_592)
    assertThrows<ArithmeticException> { Long.MAX_VALUE.KiB }
  }
}
