package io.tensorscope.kotlin

import io.tensorscope.DType.FLOAT32
import io.tensorscope.DType.FLOAT64
import io.tensorscope.DType.INT8
import io.tensorscope.Tensor
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.assertThrows

class OperatorsTest : LeakCheck() {
  @Test
  fun `arithmetic takes tensors and a scalar on either side`(): Unit = tensorScope {
    val x = vector(2, -8)
    val y = vector(4, 5)
    val n = 3

    assertValues(Tensor.concat(x + y, x + n, n + x), 6, -3, 5, -5, 5, -5)
    assertValues(Tensor.concat(x - y, x - 1L, 0.5 - x), -2, -13, 1, -9, -1.5, 8.5)
    assertValues(Tensor.concat(x * y, x * 0.5f, n * x), 8, -40, 1, -4, 6, -24)
    assertValues(Tensor.concat(x / y, x / 4, 4 / x), 0.5, -1.6, 0.5, -2, 2, -0.5)
    assertValues(Tensor.concat(x % y, x % n, n % x), 2, 2, 2, 1, 1, -5)
    assertValues(Tensor.concat(-x, +x), -2, 8, 2, -8)
  }

  @Test
  fun `scalars are weak and exact`(): Unit = tensorScope {
    val bytes = Tensor.ones(INT8, 1)

    assertThat((0.5 * Tensor.ones(FLOAT32, 1)).dtype()).isEqualTo(FLOAT32)
    assertThat((bytes + 1L).dtype()).isEqualTo(INT8)
    assertThat((bytes + 1f).dtype()).isEqualTo(FLOAT64)
    assertThat((Long.MAX_VALUE - vector(1)).getLong()).isEqualTo(Long.MAX_VALUE - 1)
    assertThat(assertThrows<IllegalArgumentException> { bytes + 1.toBigDecimal() }).hasMessageContaining("BigDecimal")
  }

  @Test
  fun `a compound assignment rebinds and leaves the old tensor alone`(): Unit = tensorScope {
    val x = vector(1, 2)
    var y = x
    y += x
    y *= 3

    assertValues(y, 6, 12)
    assertValues(x, 1, 2)
  }

  @Test
  fun `comparisons give masks`(): Unit = tensorScope {
    val x = vector(1, 2, 3)
    val two = vector(2)
    val expected = arrayOf<Number>(0, 1, 0, 1, 0, 1, 1, 0, 0, 1, 1, 0, 0, 0, 1, 0, 1, 1)

    assertValues(Tensor.concat(x eq 2, x ne 2, x lt 2, x le 2, x gt 2, x ge 2), *expected)
    assertValues(Tensor.concat(x eq two, x ne two, x lt two, x le two, x gt two, x ge two), *expected)
    assertValues(!(x eq 1), 0, 1, 1)
  }

  @Test
  @Suppress("DEPRECATION")
  fun `the infix functions that bind wrongly are deprecated for their methods and still work`(): Unit = tensorScope {
    val x = vector(1, 2, 3)
    val replacements = Class.forName("io.tensorscope.kotlin.Tensors").methods
      .mapNotNull { method ->
        method.getAnnotation(Deprecated::class.java)?.let {
          method.name to
            it.replaceWith.expression
        }
      }

    assertThat(replacements).containsExactlyInAnyOrder(
      "matmul" to "this.matmul(other)",
      "and" to "this.bitwiseAnd(other)",
      "or" to "this.bitwiseOr(other)",
      "xor" to "this.bitwiseXor(other)",
    )
    assertValues(x matmul x, 14)
    assertValues((x le 2) and (x ge 2), 0, 1, 0)
    assertValues((x le 2) or (x ge 2), 1, 1, 1)
    assertValues((x le 2) xor (x ge 2), 1, 0, 1)
  }
}
