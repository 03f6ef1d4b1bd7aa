package io.tensorscope.kotlin

import io.tensorscope.DType.BOOL
import io.tensorscope.DType.FLOAT32
import io.tensorscope.DType.INT64
import io.tensorscope.Index
import io.tensorscope.Shape
import io.tensorscope.Tensor
import io.tensorscope.TensorScope
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.assertThrows

class IndexingTest : LeakCheck() {
  private fun counting(size: Int): Tensor = Tensor.of(LongArray(size) { it.toLong() })

  @Test
  fun `terms of every kind mix`(): Unit = tensorScope {
    val x = counting(24).reshape(2, 6, 2)

    assertValues(x[1, 2..<4, all], 16, 17, 18, 19)
    assertValues(x[-1L, Index.from(5)], 22, 23)
    assertValues(x["0, ::-3, 1"], 11, 5)
    assertThat(x[newAxis, ellipsis, 0].shape()).isEqualTo(Shape.of(1, 2, 6))
    assertThat(x[1, 1, 1].shape().rank()).isZero()
  }

  @Test
  fun `a progression picks the positions that Kotlin says it has`(): Unit = tensorScope {
    val size = 5
    val x = counting(size)
    for (side in listOf(0..7, -7..-1)) {
      for (first in side.filter { it in -size..<size }) {
        for (last in side) {
          for (step in listOf(1, 2, 3, -1, -2, -3)) {
            val positions = IntProgression.fromClosedRange(first, last, step)
            val expected = positions.filter { it in -size..<size }.map { it.mod(size) }

            assertThat(x[positions].toIntArray().toList()).describedAs("$positions").isEqualTo(expected)
          }
        }
      }
    }
  }

  @Test
  fun `empty and extreme ranges keep their meaning`(): Unit = tensorScope {
    val x = counting(3)
    val none = 0

    assertValues(x[0..<none])
    assertValues(x[3..9])
    assertValues(x[8 downTo 0 step 2], 2, 0)
    assertValues(x[1..Long.MAX_VALUE], 1, 2)
    assertValues(x[-2 downTo Long.MIN_VALUE], 1, 0)
  }

  @Test
  fun `a bad term is named`(): Unit = tensorScope {
    val x = counting(3)

    assertThat(assertThrows<IllegalArgumentException> { x[-1..1] }).hasMessageContaining("-1..1")
    assertThat(assertThrows<IllegalArgumentException> { x[1.5] }).hasMessageContaining("1.5")
    assertThrows<IndexOutOfBoundsException> { x[3] }
  }

  @Test
  fun `assignment writes in place and keeps no view`(): Unit = tensorScope {
    val x = Tensor.zeros(FLOAT32, 2, 3)
    val row = vector(1, 2, 3)
    val before = TensorScope.current().usedBytes()

    x[0] = row
    x[1, 1..2] = 7
    x["1, :1"] = 0.5f

    assertThat(TensorScope.current().usedBytes()).isEqualTo(before)
    assertValues(x, 1, 2, 3, 0.5, 7, 7)
  }

  @Test
  fun `masks and index tensors pick a copy`(): Unit = tensorScope {
    val x = counting(6).reshape(2, 3)

    assertValues(x[x gt 3], 4, 5)
    assertValues(x[all, vector(2, 0)], 2, 0, 5, 3)
    assertValues(x[all, Index.of(vector(2, 0))], 2, 0, 5, 3)
    assertValues(x[vector(0, 1), vector(2, 0)], 2, 3)
    assertValues(x[vector(1), 1..2].fill(9), 9, 9)
    assertValues(x, 0, 1, 2, 3, 4, 5)
  }

  @Test
  fun `masks and index tensors are assigned through`(): Unit = tensorScope {
    val x = counting(6).reshape(2, 3)

    x[x lt 2] = -1
    x[1, vector(2, 0)] = vector(50, 30)
    x[x gt 10] += 1
    x[0, 2] *= 4

    assertValues(x, -1, -1, 8, 31, 4, 51)
  }

  @Test
  fun `Python's open ranges take Int variables`(): Unit = tensorScope {
    val x = counting(5)
    val n = 2

    assertValues(x[Index.from(n)], 2, 3, 4)
    assertValues(x[Index.until(-n)], 0, 1, 2)
    assertValues(x[Index.range(n, -1)], 2, 3)
    assertValues(x[all step -n], 4, 2, 0)
  }

  @Test
  fun `longs and booleans are assigned exactly`(): Unit = tensorScope {
    val longs = Tensor.zeros(INT64, 1).also { it[0] = Long.MAX_VALUE - 1 }
    val flags = Tensor.zeros(BOOL, 2).also { it[-1] = true }

    assertThat(longs.toLongArray()).containsExactly(Long.MAX_VALUE - 1)
    assertThat(flags.toBooleanArray()).containsExactly(false, true)
  }

  @Test
  fun `Int variables serve as lengths, positions and values`(): Unit = tensorScope {
    val n = 2
    val i = 1
    val x = Tensor.zeros(FLOAT32, n, 3).fill(0).fill(n).reshape(-1, n)
    x.setDouble(0.5, i, i)
    x.setLong(9, n, i)
    x.setBoolean(false, n, 0)

    assertValues(x, 2, 2, 2, 0.5, 0, 9)
    assertThat(listOf(x.getFloat(i, i), x.getDouble(i, i), x.getLong(n, i), x.getBoolean(n, 0)))
      .containsExactly(0.5f, 0.5, 9L, false)
    assertThat(x.broadcastTo(n, 3, n).shape()).isEqualTo(Shape.of(2, 3, 2))
  }
}
