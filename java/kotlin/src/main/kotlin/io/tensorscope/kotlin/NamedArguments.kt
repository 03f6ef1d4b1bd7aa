// Kotlin cannot name or omit the arguments of a Java method. A call that does comes to these twins, and one that
// does not goes straight to the member that shadows them.
@file:JvmName("Tensors")
@file:JvmMultifileClass
@file:Suppress("EXTENSION_SHADOWED_BY_MEMBER")

package io.tensorscope.kotlin

import io.tensorscope.ConvolveMode
import io.tensorscope.DType
import io.tensorscope.Histogram
import io.tensorscope.MatrixNorm
import io.tensorscope.PadMode
import io.tensorscope.SearchSide
import io.tensorscope.Tensor
import io.tensorscope.TopK

/** [Tensor.sort] with named arguments. */
public fun Tensor.sort(axis: Int = -1, descending: Boolean = false): Tensor = sort(axis, descending)

/** [Tensor.argsort] with named arguments. */
public fun Tensor.argsort(axis: Int = -1, descending: Boolean = false): Tensor = argsort(axis, descending)

/** [Tensor.topK] with named arguments. */
public fun Tensor.topK(k: Int, axis: Int = -1, largest: Boolean = true): TopK = topK(k, axis, largest)

/** [Tensor.searchsorted] with named arguments. */
public fun Tensor.searchsorted(values: Tensor, side: SearchSide = SearchSide.LEFT, sorter: Tensor? = null): Tensor =
  searchsorted(values, side, sorter)

/** [Tensor.searchsorted] for one number of any primitive type. */
public fun Tensor.searchsorted(value: Number, side: SearchSide = SearchSide.LEFT): Tensor =
  value.widen({ searchsorted(it, side) }, { searchsorted(it, side) })

/** [Tensor.isin] with named arguments. */
public fun Tensor.isin(set: Tensor, invert: Boolean = false): Tensor = isin(set, invert)

/** [Tensor.bincount] with named arguments. */
public fun Tensor.bincount(weights: Tensor? = null, minLength: Int = 0): Tensor = bincount(weights, minLength.toLong())

/** [Tensor.cumulativeSum] with named arguments. */
public fun Tensor.cumulativeSum(axis: Int, dtype: DType? = null, includeInitial: Boolean = false): Tensor =
  cumulativeSum(axis, dtype, includeInitial)

/** [Tensor.cumulativeProd] with named arguments. */
public fun Tensor.cumulativeProd(axis: Int, dtype: DType? = null, includeInitial: Boolean = false): Tensor =
  cumulativeProd(axis, dtype, includeInitial)

/** [Tensor.cumulativeMax] with a named argument. */
public fun Tensor.cumulativeMax(axis: Int): Tensor = cumulativeMax(axis)

/** [Tensor.cumulativeMin] with a named argument. */
public fun Tensor.cumulativeMin(axis: Int): Tensor = cumulativeMin(axis)

/** [Tensor.cov] with named arguments. */
public fun Tensor.cov(rowvar: Boolean = true, correction: Number = 1): Tensor = cov(rowvar, correction.toDouble())

/** [Tensor.corrcoef] with a named argument. */
public fun Tensor.corrcoef(rowvar: Boolean): Tensor = corrcoef(rowvar)

/** [Tensor.histogram] with named arguments. It spans the range of the elements. */
public fun Tensor.histogram(bins: Int = 10): Histogram = histogram(bins)

/** [Tensor.histogram] between numbers of any primitive types. */
public fun Tensor.histogram(bins: Int = 10, low: Number, high: Number): Histogram =
  histogram(bins, low.real(), high.real())

/** [Tensor.gradient] with named arguments. Only a vector may leave out the axis. */
public fun Tensor.gradient(axis: Int? = null, spacing: Number = 1): Tensor =
  if (axis == null && rank() != 1) gradient() else gradient(axis ?: 0, spacing.toDouble())

/** [Tensor.convolve] with a named argument. */
public fun Tensor.convolve(other: Tensor, mode: ConvolveMode): Tensor = convolve(other, mode)

/** [Tensor.slidingWindowView] with named arguments. */
public fun Tensor.slidingWindowView(length: Int, axis: Int = -1): Tensor = slidingWindowView(length, axis)

/** [Tensor.diff] with named arguments. */
public fun Tensor.diff(n: Int = 1, axis: Int = -1, prepend: Tensor? = null, append: Tensor? = null): Tensor =
  diff(n, axis, prepend, append)

/** [Tensor.clip] with numbers of any primitive types. A null bound sets no limit. */
public fun Tensor.clip(min: Number? = null, max: Number? = null): Tensor = when {
  min != null && max != null -> widen(min, max, { low, high -> clip(low, high) }, { low, high -> clip(low, high) })

  // As in NumPy, an integer bound that cannot bind need not fit the dtype.
  min != null -> if (min.widen({ isAllAbove(it) }, { false })) copy() else maximum(min)

  max != null -> if (max.widen({ isAllBelow(it) }, { false })) copy() else minimum(max)

  else -> copy()
}

/** [Tensor.isClose] with named arguments. */
public fun Tensor.isClose(
  expected: Tensor,
  relative: Double = 1e-5,
  absolute: Double = 1e-8,
  equalNan: Boolean = false,
): Tensor = isClose(expected, relative, absolute, equalNan)

/** [Tensor.allClose] with named arguments. */
public fun Tensor.allClose(
  expected: Tensor,
  relative: Double = 1e-5,
  absolute: Double = 1e-8,
  equalNan: Boolean = false,
): Boolean = allClose(expected, relative, absolute, equalNan)

/** [Tensor.vecdot] with named arguments. */
public fun Tensor.vecdot(other: Tensor, axis: Int = -1): Tensor = vecdot(other, axis)

/** [Tensor.matrixNorm] with named arguments. */
public fun Tensor.matrixNorm(norm: MatrixNorm = MatrixNorm.FROBENIUS, keepDims: Boolean = false): Tensor =
  matrixNorm(norm, keepDims)

/** [Tensor.diagonal] with named arguments. */
public fun Tensor.diagonal(offset: Int = 0, axis1: Int = 0, axis2: Int = 1): Tensor =
  diagonal(offset.toLong(), axis1, axis2)

/** [Tensor.trace] with named arguments. */
public fun Tensor.trace(offset: Int = 0, axis1: Int = 0, axis2: Int = 1): Tensor = trace(offset.toLong(), axis1, axis2)

/** [Tensor.diag] with a named argument. */
public fun Tensor.diag(k: Int): Tensor = diag(k.toLong())

/** [Tensor.tril] with a named argument. */
public fun Tensor.tril(k: Int): Tensor = tril(k.toLong())

/** [Tensor.triu] with a named argument. */
public fun Tensor.triu(k: Int): Tensor = triu(k.toLong())

/** [Tensor.expandDims] with a named argument. */
public fun Tensor.expandDims(axis: Int): Tensor = expandDims(axis)

/** [Tensor.squeeze] with a named argument. */
public fun Tensor.squeeze(axis: Int): Tensor = squeeze(axis)

/** [Tensor.flip] with a named argument. */
public fun Tensor.flip(axis: Int): Tensor = flip(axis)

/** [Tensor.moveaxis] with named arguments. */
public fun Tensor.moveaxis(source: Int, destination: Int): Tensor = moveaxis(source, destination)

/** [Tensor.roll] with named arguments. With no axis, the elements move in row-major order. */
public fun Tensor.roll(shift: Int, axis: Int? = null): Tensor =
  if (axis == null) roll(shift.toLong()) else roll(shift.toLong(), axis)

/** [Tensor.repeat] with named arguments. With no axis, the result is a vector. */
public fun Tensor.repeat(count: Int, axis: Int? = null): Tensor =
  if (axis == null) repeat(count.toLong()) else repeat(count.toLong(), axis)

/** [Tensor.repeat] with a count for each position, and named arguments. */
public fun Tensor.repeat(counts: Tensor, axis: Int): Tensor = repeat(counts, axis)

/** [Tensor.pad] with margins of one width, and named arguments. */
public fun Tensor.pad(width: Int, value: Number = 0): Tensor {
  val widths = longArrayOf(width.toLong())
  return value.widen({ pad(widths, widths, it) }, { pad(widths, widths, it) })
}

/** [Tensor.pad] with margins of one width that are made of the elements. */
public fun Tensor.pad(width: Int, mode: PadMode): Tensor = longArrayOf(width.toLong()).let { pad(it, it, mode) }

/** [Tensor.split] with named arguments. */
public fun Tensor.split(sections: Int, axis: Int = 0): List<Tensor> = split(sections, axis)

/** [Tensor.unstack] with a named argument. */
public fun Tensor.unstack(axis: Int = 0): List<Tensor> = unstack(axis)

/** [Tensor.take] with named arguments. */
public fun Tensor.take(indices: Tensor, axis: Int): Tensor = take(indices, axis)

/** [Tensor.takeAlongAxis] with named arguments. */
public fun Tensor.takeAlongAxis(indices: Tensor, axis: Int = -1): Tensor = takeAlongAxis(indices, axis)

/** [Tensor.concat] of these tensors. */
public fun List<Tensor>.concat(axis: Int = 0): Tensor = Tensor.concat(this, axis)

/** [Tensor.stack] of these tensors. */
public fun List<Tensor>.stack(axis: Int = 0): Tensor = Tensor.stack(this, axis)
