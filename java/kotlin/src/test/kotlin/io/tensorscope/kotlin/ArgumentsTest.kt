package io.tensorscope.kotlin

import io.tensorscope.Axes
import io.tensorscope.ConvolveMode
import io.tensorscope.DType.FLOAT32
import io.tensorscope.DType.FLOAT64
import io.tensorscope.DType.INT8
import io.tensorscope.Index
import io.tensorscope.MatrixNorm
import io.tensorscope.PadMode
import io.tensorscope.SearchSide
import io.tensorscope.Tensor
import io.tensorscope.TensorRandom
import io.tensorscope.fft.Fft
import io.tensorscope.fft.FftNorm
import io.tensorscope.fft.FftOptions
import io.tensorscope.linalg.Eigen
import io.tensorscope.linalg.Linalg
import io.tensorscope.linalg.Lstsq
import io.tensorscope.linalg.Lu
import io.tensorscope.linalg.Qr
import io.tensorscope.linalg.Slogdet
import io.tensorscope.linalg.Svd
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.assertThrows

/** Each twin must do what the Java method does, which the conformance suite holds to NumPy. */
class ArgumentsTest : LeakCheck() {
  private val long = Long::class.java
  private val double = Double::class.java

  private fun matrix(): Tensor = vector(3, 9, 0, 5, 1, 6).reshape(2, 3)

  private fun same(actual: Any?, expected: Any?) {
    assertThat(actual.toString()).isEqualTo(expected.toString())
  }

  /** Each file is a hidden part of the one public class. */
  private fun twins(file: String) = Class.forName("io.tensorscope.kotlin.Tensors__${file}Kt").methods
    .filter { it.parameterTypes.firstOrNull() == Tensor::class.java }
    .map { Class.forName("io.tensorscope.kotlin.Tensors").getMethod(it.name, *it.parameterTypes) }

  @Test
  fun `every op of one scalar has a twin that widens it`(): Unit = tensorScope {
    val twins = twins("ScalarArguments").filter { it.parameterCount == 2 }.associateBy { it.name }
    val ops = Tensor::class.java.methods.filter {
      it.isDefault &&
        it.parameterTypes.singleOrNull() in listOf(long, double)
    }
    val elsewhere = twins("NamedArguments").map { it.name }.toSet()

    assertThat(ops).hasSizeGreaterThan(80)
    for (op in ops.filter { it.name !in elsewhere }) {
      val (narrow, wide) = if (op.parameterTypes[0] == long) Pair<Any, Any>(2, 2L) else Pair<Any, Any>(1.5f, 1.5)
      val x = matrix().astype(if (op.name.contains("itwise")) INT8 else FLOAT32)

      same(twins.getValue(op.name).invoke(null, x.copy(), narrow), op.invoke(x, wide))
    }
  }

  @Test
  fun `every reduction has twins for one axis and for several`(): Unit = tensorScope {
    val plain = (twins("Reductions") + twins("NanReductions")).filter { it.parameterCount == 3 }

    assertThat(plain).hasSize(36)
    for (twin in plain) {
      val axis: Any = if (twin.parameterTypes[1].isArray) intArrayOf(1) else 1
      val op = Tensor::class.java.getMethod(twin.name, Axes::class.java)

      same(twin.invoke(null, matrix(), axis, true), op.invoke(matrix(), Axes.of(1).keepDims()))
    }
  }

  @Test
  fun `reductions take named arguments`(): Unit = tensorScope {
    val x = matrix()
    val rows = Axes.of(1).keepDims()

    same(x.sum(axis = 1, keepDims = true), x.sum(rows))
    same(x.sum(keepDims = true), x.sum(Axes.all().keepDims()))
    same(x.sum(0, 1, dtype = INT8), x.sum(Axes.all(), INT8))
    same(x.prod(axis = 0, dtype = FLOAT32), x.prod(Axes.of(0), FLOAT32))
    same(x.prod(keepDims = true), x.prod(Axes.all().keepDims()))
    same(x.variance(axis = 1, keepDims = true, correction = 1), x.`var`(rows, 1.0))
    same(x.variance(), x.`var`())
    same(x.std(correction = 1), x.std(Axes.all(), 1.0))
    same(x.std(axis = 0), x.std(0))
    same(x.quantile(0.3, axis = 1, keepDims = true), x.quantile(0.3, rows))
    same(x.quantile(q = 0.3), x.quantile(0.3))
    same(x.vectorNorm(axis = 1, order = 1), x.vectorNorm(Axes.of(1), 1.0))
    same(x.vectorNorm(keepDims = true), x.vectorNorm(Axes.all().keepDims()))
    same(x.matrixNorm(keepDims = true), x.matrixNorm(MatrixNorm.FROBENIUS, true))
    same(x.cumulativeSum(axis = 1, includeInitial = true), x.cumulativeSum(1, null, true))
    same(x.cumulativeProd(axis = 0, dtype = INT8), x.cumulativeProd(0, INT8, false))
    same(x.diff(n = 2, append = x), x.diff(2, -1, null, x))
  }

  @Test
  fun `statistics take named arguments`(): Unit = tensorScope {
    val x = matrix()
    val v = vector(1, 4, 2)

    same(x.nanvar(axis = 1, correction = 1), x.`var`(Axes.of(1), 1.0))
    same(x.nanstd(keepDims = true, correction = 1), x.std(Axes.all().keepDims(), 1.0))
    same(x.nanquantile(0.3, axis = 1), x.quantile(0.3, 1))
    same(x.cov(rowvar = false, correction = 0), x.cov(false, 0.0))
    same(x.corrcoef(rowvar = false), x.transpose().corrcoef())
    same(x.histogram(bins = 2, low = 0, high = 4.0).let { (counts, _) -> counts }, vector(2, 1))
    same(x.gradient(axis = 1, spacing = 2), x.gradient(1, 2.0))
    same(x[0].gradient(spacing = 2), x[0].gradient(0, 2.0))
    assertThrows<IllegalArgumentException> { x.gradient(spacing = 2) }
    same(v.convolve(v, mode = ConvolveMode.VALID), vector(20))
    same(x.slidingWindowView(length = 2), x.slidingWindowView(2, 1))
    same(x.cumulativeMax(axis = 0).cumulativeMin(axis = 1), vector(3, 3, 0, 5, 5, 5).reshape(2, 3))
    same(v.diag(k = 1), v.diag(1L))
  }

  @Test
  fun `decompositions take named arguments and their results come apart`(): Unit = tensorScope {
    val x = matrix().transpose()
    val square = x.transpose().matmul(x)
    val b = vector(1, 2)

    same(x.svd(fullMatrices = false).let { (u, s, vh) -> Svd(u, s, vh) }, Linalg.svd(x, false))
    same(x.qr(complete = true).let { (q, r) -> Qr(q, r) }, Linalg.qr(x, true))
    same(Linalg.lu(x).let { (p, l, u) -> Lu(p, l, u) }, Linalg.lu(x))
    same(Linalg.eigh(square).let { (values, vectors) -> Eigen(values, vectors) }, Linalg.eigh(square))
    same(Linalg.slogdet(square).let { (sign, size) -> Slogdet(sign, size) }, Linalg.slogdet(square))
    same(x.lstsq(x, rtol = 0.9).let { (a, r, rank, s) -> Lstsq(a, r, rank, s) }, Linalg.lstsq(x, x, 0.9))
    same(square.cholesky(upper = true).choleskySolve(b, upper = true), Linalg.solve(square, b))
    same(square.solveTriangular(b, upper = false), Linalg.solve(square.tril(), b))
    same(listOf(x.pinv(), x.pinv(rtol = 0.9)), listOf(Linalg.pinv(x), Linalg.pinv(x, 0.9)))
    assertValues(Tensor.stack(x.matrixRank(), x.matrixRank(rtol = 0.9), x.matrixRank(tol = 100)), 2, 1, 0)
    same(square.cond(norm = MatrixNorm.ONE), Linalg.cond(square, MatrixNorm.ONE))
  }

  @Test
  fun `every transform has a twin with named arguments`(): Unit = tensorScope {
    val options = FftOptions.defaults().length(4).axis(0).norm(FftNorm.ORTHO)
    val transforms = twins("Transforms").filter { it.parameterCount == 4 }

    assertThat(transforms).hasSize(10)
    for (twin in transforms) {
      val (length, axis) = listOf(4, 0).map { if (twin.name.endsWith("n")) listOf(it) else it }
      val op = Fft::class.java.getMethod(twin.name, Tensor::class.java, FftOptions::class.java)

      same(twin.invoke(null, matrix(), length, axis, FftNorm.ORTHO), op.invoke(null, matrix(), options))
    }
    same(matrix().rfftn(), Fft.rfftn(matrix()))
    same(matrix().stft(frameLength = 2, hop = 1), Fft.stft(matrix(), 2, 1))
  }

  @Test
  fun `ordering takes named arguments and its results come apart`(): Unit = tensorScope {
    val x = matrix()
    val v = vector(1, 1, 4)
    val (values, indices) = x.topK(1, largest = false)

    assertValues(Tensor.concat(values, indices), 0, 1, 2, 1)
    same(
      v.uniqueAll().let { (a, b, c, d) ->
        listOf(a, b, c, d)
      },
      listOf(vector(1, 4), vector(0, 2), vector(0, 0, 1), vector(2, 1)),
    )
    same(v.uniqueCounts().let { (a, b) -> a to b }, vector(1, 4) to vector(2, 1))
    same(v.uniqueInverse().let { (a, b) -> a to b }, vector(1, 4) to vector(0, 0, 1))
    same(x.sort(descending = true), x.sort(-1, true))
    same(x.argsort(axis = 0), x.argsort(0))
    same(v.searchsorted(x, side = SearchSide.RIGHT), v.searchsorted(x, SearchSide.RIGHT))
    same(v.searchsorted(1.5f), v.searchsorted(1.5))
    same(x.isin(v, invert = true), x.isin(v, true))
    same(v.bincount(weights = v, minLength = 7), v.bincount(v, 7))
    same(v.bincount(minLength = 7), v.bincount(7))
  }

  @Test
  fun `rearranging takes named arguments and Int variables`(): Unit = tensorScope {
    val x = matrix()
    val n = 1
    val one = longArrayOf(1)

    same(x.expandDims(axis = n).squeeze(axis = n).flip(axis = n), x.flip(1))
    same(x.moveaxis(source = 0, destination = 1), x.transpose())
    same(listOf(x.roll(n), x.roll(n, axis = 0)), listOf(x.roll(1), x.roll(1, 0)))
    same(
      listOf(x.repeat(n), x.repeat(2, axis = 1), x.repeat(vector(0, 2), axis = 0)),
      listOf(x.repeat(1), x.repeat(2, 1), x.repeat(vector(0, 2), 0)),
    )
    same(listOf(x.pad(n, value = 7), x.pad(n, PadMode.WRAP)), listOf(x.pad(one, one, 7), x.pad(one, one, PadMode.WRAP)))
    same(
      listOf(x.tril(n), x.triu(n), x.diagonal(n), x.trace(offset = n)),
      listOf(x.tril(1), x.triu(1), x.diagonal(1), x.trace(1)),
    )
    same(x.tile(n, 2), x.tile(1, 2))
    same(x.split(2).concat(axis = 1), x.reshape(1, 6))
    same(x.unstack().stack(axis = 1), x.transpose())
    same(x.take(vector(2), axis = 1), x[all, 2..2])
    same(x.takeAlongAxis(x.argsort()), x.sort())
    same(x.vecdot(x, axis = 0), x.vecdot(x, 0))
  }

  @Test
  fun `bounds, choices and tolerances take any number`(): Unit = tensorScope {
    val x = vector(1, 5, 9)
    val n = 4

    assertValues(Tensor.concat(x.clip(n, 6), x.clip(n, 6.5), x.clip(1.5f, n)), 4, 5, 6, 4, 5, 6.5, 1.5, 4, 4)
    assertValues(Tensor.concat(x.clip(min = n), x.clip(max = n), x.clip()), 4, 5, 9, 1, 4, 4, 1, 5, 9)
    assertValues(x.astype(INT8).let { Tensor.concat(it.clip(min = -300), it.clip(max = 300)) }, 1, 5, 9, 1, 5, 9)
    assertValues(
      (x gt n).let {
        Tensor.concat(where(it, x, n), where(it, n, x), where(it, n, 0.5f), where(it, x, -x))
      },
      4, 5, 9, 1, 4, 4, 0.5, 4, 4, -1, 5, 9,
    )
    assertValues(x.copy().scatterAddInPlace(n, Index.of(vector(0, 0))), 9, 5, 9)
    assertValues(x.isClose(vector(5), absolute = 1.0), 0, 1, 0)
    assertThat(
      listOf(x.allClose(x + 1, relative = 0.5), x.allClose(x + 1, equalNan = true)),
    ).containsExactly(true, false)
  }

  @Test
  fun `factories take Int variables`(): Unit = tensorScope {
    val n = 3

    assertValues(Tensor.concat(Tensor.arange(n), Tensor.arange(1, n), Tensor.arange(n, 0, -2)), 0, 1, 2, 1, 2, 3, 1)
    assertValues(Tensor.linspace(0.0, 1.0, n), 0, 0.5, 1)
    assertValues(Tensor.eye(FLOAT64, 1, n, 1), 0, 1, 0)
    assertValues(Tensor.eye(FLOAT64, n).trace(), 3)
    assertValues(TensorRandom.seeded(1).permutation(n).sort(), 0, 1, 2)
  }
}
