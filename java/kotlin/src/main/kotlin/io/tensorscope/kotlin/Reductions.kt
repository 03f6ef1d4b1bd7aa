// Kotlin cannot name the arguments of a Java method, so each reduction has twins that it can name.

@file:JvmName("Tensors")
@file:JvmMultifileClass

package io.tensorscope.kotlin

import io.tensorscope.Axes
import io.tensorscope.DType
import io.tensorscope.Tensor

/** [Tensor.sum] along one axis. */
public fun Tensor.sum(axis: Int, keepDims: Boolean = false, dtype: DType? = null): Tensor =
  sum(over(intArrayOf(axis), keepDims), dtype)

/** [Tensor.sum] over the given axes, or else over all. */
public fun Tensor.sum(vararg axes: Int, keepDims: Boolean = false, dtype: DType? = null): Tensor =
  sum(over(axes, keepDims), dtype)

/** [Tensor.prod] along one axis. */
public fun Tensor.prod(axis: Int, keepDims: Boolean = false, dtype: DType? = null): Tensor =
  prod(over(intArrayOf(axis), keepDims), dtype)

/** [Tensor.prod] over the given axes, or else over all. */
public fun Tensor.prod(vararg axes: Int, keepDims: Boolean = false, dtype: DType? = null): Tensor =
  prod(over(axes, keepDims), dtype)

/** [Tensor.mean] along one axis. */
public fun Tensor.mean(axis: Int, keepDims: Boolean = false): Tensor = mean(over(intArrayOf(axis), keepDims))

/** [Tensor.mean] over the given axes, or else over all. */
public fun Tensor.mean(vararg axes: Int, keepDims: Boolean = false): Tensor = mean(over(axes, keepDims))

/** Java's `var`, whose name is a keyword here, along one axis. */
public fun Tensor.variance(axis: Int, keepDims: Boolean = false, correction: Number = 0): Tensor =
  `var`(over(intArrayOf(axis), keepDims), correction.toDouble())

/** Java's `var`, whose name is a keyword here, over the given axes, or else over all. */
public fun Tensor.variance(vararg axes: Int, keepDims: Boolean = false, correction: Number = 0): Tensor =
  `var`(over(axes, keepDims), correction.toDouble())

/** [Tensor.std] along one axis. */
public fun Tensor.std(axis: Int, keepDims: Boolean = false, correction: Number = 0): Tensor =
  std(over(intArrayOf(axis), keepDims), correction.toDouble())

/** [Tensor.std] over the given axes, or else over all. */
public fun Tensor.std(vararg axes: Int, keepDims: Boolean = false, correction: Number = 0): Tensor =
  std(over(axes, keepDims), correction.toDouble())

/** [Tensor.max] along one axis. */
public fun Tensor.max(axis: Int, keepDims: Boolean = false): Tensor = max(over(intArrayOf(axis), keepDims))

/** [Tensor.max] over the given axes, or else over all. */
public fun Tensor.max(vararg axes: Int, keepDims: Boolean = false): Tensor = max(over(axes, keepDims))

/** [Tensor.min] along one axis. */
public fun Tensor.min(axis: Int, keepDims: Boolean = false): Tensor = min(over(intArrayOf(axis), keepDims))

/** [Tensor.min] over the given axes, or else over all. */
public fun Tensor.min(vararg axes: Int, keepDims: Boolean = false): Tensor = min(over(axes, keepDims))

/** [Tensor.argmax] along one axis. */
public fun Tensor.argmax(axis: Int, keepDims: Boolean = false): Tensor = argmax(over(intArrayOf(axis), keepDims))

/** [Tensor.argmax] over the given axes, or else over all. */
public fun Tensor.argmax(vararg axes: Int, keepDims: Boolean = false): Tensor = argmax(over(axes, keepDims))

/** [Tensor.argmin] along one axis. */
public fun Tensor.argmin(axis: Int, keepDims: Boolean = false): Tensor = argmin(over(intArrayOf(axis), keepDims))

/** [Tensor.argmin] over the given axes, or else over all. */
public fun Tensor.argmin(vararg axes: Int, keepDims: Boolean = false): Tensor = argmin(over(axes, keepDims))

/** [Tensor.all] along one axis. */
public fun Tensor.all(axis: Int, keepDims: Boolean = false): Tensor = all(over(intArrayOf(axis), keepDims))

/** [Tensor.all] over the given axes, or else over all. */
public fun Tensor.all(vararg axes: Int, keepDims: Boolean = false): Tensor = all(over(axes, keepDims))

/** [Tensor.any] along one axis. */
public fun Tensor.any(axis: Int, keepDims: Boolean = false): Tensor = any(over(intArrayOf(axis), keepDims))

/** [Tensor.any] over the given axes, or else over all. */
public fun Tensor.any(vararg axes: Int, keepDims: Boolean = false): Tensor = any(over(axes, keepDims))

/** [Tensor.countNonzero] along one axis. */
public fun Tensor.countNonzero(axis: Int, keepDims: Boolean = false): Tensor =
  countNonzero(over(intArrayOf(axis), keepDims))

/** [Tensor.countNonzero] over the given axes, or else over all. */
public fun Tensor.countNonzero(vararg axes: Int, keepDims: Boolean = false): Tensor = countNonzero(over(axes, keepDims))

/** [Tensor.median] along one axis. */
public fun Tensor.median(axis: Int, keepDims: Boolean = false): Tensor = median(over(intArrayOf(axis), keepDims))

/** [Tensor.median] over the given axes, or else over all. */
public fun Tensor.median(vararg axes: Int, keepDims: Boolean = false): Tensor = median(over(axes, keepDims))

/** [Tensor.quantile] along one axis. */
public fun Tensor.quantile(q: Double, axis: Int, keepDims: Boolean = false): Tensor =
  quantile(q, over(intArrayOf(axis), keepDims))

/** [Tensor.quantile] over the given axes, or else over all. */
public fun Tensor.quantile(q: Double, vararg axes: Int, keepDims: Boolean = false): Tensor =
  quantile(q, over(axes, keepDims))

/** [Tensor.vectorNorm] along one axis. */
public fun Tensor.vectorNorm(axis: Int, keepDims: Boolean = false, order: Number = 2): Tensor =
  vectorNorm(over(intArrayOf(axis), keepDims), order.toDouble())

/** [Tensor.vectorNorm] over the given axes, or else over all. */
public fun Tensor.vectorNorm(vararg axes: Int, keepDims: Boolean = false, order: Number = 2): Tensor =
  vectorNorm(over(axes, keepDims), order.toDouble())

/** [Tensor.logsumexp] along one axis. */
public fun Tensor.logsumexp(axis: Int, keepDims: Boolean = false): Tensor = logsumexp(over(intArrayOf(axis), keepDims))

/** [Tensor.logsumexp] over the given axes, or else over all. */
public fun Tensor.logsumexp(vararg axes: Int, keepDims: Boolean = false): Tensor = logsumexp(over(axes, keepDims))

internal fun over(axes: IntArray, keepDims: Boolean): Axes {
  val named = if (axes.isEmpty()) Axes.all() else Axes.of(*axes)
  return if (keepDims) named.keepDims() else named
}
