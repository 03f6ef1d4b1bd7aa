package io.tensorscope.kotlin

import io.tensorscope.DType.FLOAT32
import io.tensorscope.DType.FLOAT64
import io.tensorscope.DType.INT32
import io.tensorscope.DType.INT64
import io.tensorscope.Index
import io.tensorscope.Shape
import io.tensorscope.Tensor
import io.tensorscope.TensorRandom
import io.tensorscope.TensorScope
import io.tensorscope.nn.Nn
import io.tensorscope.nn.ResizeOptions
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.assertThrows

/** What a newcomer writes must compile, and mean what the Java call means. */
class EverydayTest : LeakCheck() {
  private val n = 3
  private val wide = 2L

  private fun matrix(): Tensor = vector(3, 9, 0, 5, 1, 6).reshape(2, 3)

  private fun assertSame(expected: Tensor, vararg actual: Tensor) {
    assertThat(actual.map(Tensor::toString)).containsOnly(expected.toString())
  }

  @Test
  fun `a tensor has properties, and its shape and rows come apart`(): Unit = tensorScope {
    val x = matrix()
    val (rows, columns) = x.shape
    val (_, _, c, d, e) = shapeOf(1, 2, 3, 4, 5)

    assertThat(
      listOf(rows, columns, c, d, e, x.size, x.rank, x.dtype),
    ).containsExactly(2L, 3L, 3L, 4L, 5L, 6L, 2, INT64)
    assertValues(x.T, 3, 5, 9, 1, 0, 6)
    assertThat(x.expandDims(0).mT.shape).isEqualTo(Shape.of(1, 3, 2))
    assertThat(buildList { for (row in x) add(row.sum().getLong()) }).containsExactly(12, 12)
    assertThat(x.toNestedArray<Array<IntArray>>()[1]).containsExactly(5, 1, 6)
  }

  @Test
  fun `factories take any mix of numbers`(): Unit = tensorScope {
    val x = matrix()

    assertSame(
      Tensor.zeros(FLOAT32, 2, 3),
      Tensor.zeros(FLOAT32, x.shape()[0], n),
      Tensor.empty(FLOAT32, n - 1, x.shape[1]),
      zeros(FLOAT32, x.shape[0], n),
      zeros(FLOAT32, x.shape),
    )
    assertSame(
      Tensor.ones(FLOAT32, 2, 3),
      Tensor.full(FLOAT32, x.shape, 1f),
      Tensor.fullLike(x.astype(FLOAT32), n - 2),
      full(FLOAT32, shapeOf(wide, n), 1f),
      ones(FLOAT32, wide, n),
      ones(FLOAT32, x.shape),
    )
    assertSame(Tensor.linspace(0.0, 1.0, 11), Tensor.linspace(0, 1, 11), linspace(0, 1f, 11L))
    assertValues(linspace(0, n, n, dtype = INT32, endpoint = false), 0, 1, 2)
    assertSame(Tensor.arange(3), arange(n), arange(0, wide + 1))
    assertSame(Tensor.arange(0.0, 3.0, 0.5), arange(0, n, 0.5f))
    assertSame(Tensor.eye(FLOAT64, 2, 3, 1), eye(FLOAT64, wide, n, k = 1))
    assertThat(assertThrows<IllegalArgumentException> { zeros(FLOAT32, 2.5) }).hasMessageContaining("2.5 is a Double")
  }

  @Test
  fun `random numbers take any mix of numbers`(): Unit = tensorScope {
    fun random() = TensorRandom.seeded(n)
    val shape = Shape.of(2, 3)

    assertSame(
      random().normal(FLOAT32, shape),
      random().normal(0, 1, FLOAT32, wide, n),
      random().normal(0f, 1L, FLOAT32, shape),
      random().normal(FLOAT32, wide, n),
    )
    assertSame(
      random().uniform(FLOAT32, shape),
      random().uniform(0, 1f, FLOAT32, wide, n),
      random().uniform(0, 1, FLOAT32, shape),
      random().uniform(FLOAT32, wide, n),
    )
    assertSame(
      random().integers(0L, 3L, INT32, shape),
      random().integers(0, n, INT32, wide, n),
      random().integers(0, n, INT32, shape),
    )
  }

  @Test
  fun `ops take any mix of numbers`(): Unit = tensorScope {
    val x = matrix().astype(FLOAT64)

    assertSame(x, x.T.T.reshape(wide, n), x.broadcastTo(wide, n), x.tile(wide - 1, n - 2))
    assertSame(x["1:2"], x[Index.range(n - 2, wide)], x[Index.range(wide - 1, n - 1)])
    assertSame(x.topK(2).values(), x.topK(wide).values())
    assertSame(x.quantile(0.25, 1), x.quantile(0.25f, 1), x.quantile(0.25f, axis = 1), x.nanquantile(0.25f, axis = 1))
    assertSame(x.max(), x.quantile(1), x.nanquantile(1))
    assertValues(x.histogram(2, 0, 10f).counts(), 3, 3)
    assertValues(Nn.leakyRelu(-x[0], 0.5f), -1.5, -4.5, -0.0)
    assertSame(x.pinv(0.5), x.pinv(0.5f))
    assertSame(x.matrixRank(0.5), x.matrixRank(0.5f))
    assertSame(x.lstsq(x, 0.5).x(), x.lstsq(x, 0.5f).x())
    assertSame(x gt 4, x.isClose(x + 1, 0.2f), x.isClose(x + 1, relative = 0.2f, absolute = 0))
    assertThat(listOf(x.allClose(x + 1, absolute = 1), x.allClose(x + 1, 0.5f))).containsExactly(true, false)
  }

  @Test
  fun `a length from a shape serves as a count`(): Unit = tensorScope {
    val x = matrix()
    val part = LongArray(3).also { x.copyTo(n, it, 1, 2) }

    assertThat(part).containsExactly(0, 5, 1)
    assertValues(matrix().apply { copyFrom(n - 2, part, 0, 2) }, 3, 0, 5, 5, 1, 6)
    assertSame(x.roll(2, 1), x.roll(wide, axis = 1))
    assertSame(x.repeat(2, 1), x.repeat(wide, axis = 1))
    assertSame(x["1:"], x.split(wide)[1])
    assertSame(x.slidingWindowView(2), x.slidingWindowView(wide))
    assertValues(Tensor.concat(fftfreq(wide), rfftfreq(2 * wide, 0.5f)), 0, -0.5, 0, 0.5, 1)
    assertValues(Nn.resize(x.reshape(1, 1, 2, 3), ResizeOptions.nearest(), wide - 1, wide + 1), 3, 9, 0)
    assertThat(assertThrows<IllegalArgumentException> { x.topK(1L shl 32) }).hasMessageStartingWith("topK: 4294967296")
  }

  @Test
  fun `Python's text mixes with other terms`(): Unit = tensorScope {
    val x = matrix()
    x[n - 2, "1:"] = 7

    assertValues(x["::-1", vector(0, 2)], 5, 7, 3, 0)
  }

  @Test
  fun `a scope and batches take a block with no type arguments`() {
    TensorScope.create().use { scope ->
      assertValues(scope.inside { matrix().inBatches(n - 2) { it.sum(1) } }, 12, 12)
      assertThat(scope.usedBytes()).isPositive()
    }
  }

  @Test
  fun `elements are read and written with no view`() {
    tensorScope {
      val m = zeros(FLOAT32, 2, 3)
      // A view would not fit.
      tensorScope(limit = 0) {
        for (i in 0..<m.shape[0]) {
          for (j in 0..<n) m.setDouble(10 * i + j, i, j)
        }
        m.setLong(n, 0, wide - 2)
        m.setBoolean(false, wide - 1, n - 3)

        assertThat(
          listOf(m.getDouble(1, 2), m.getFloat(wide - 1, n - 2), m.getLong(0L, n - 3), m.getBoolean(1L, n - 3)),
        )
          .containsExactly(12.0, 11f, 3L, false)
      }
    }
  }
}
