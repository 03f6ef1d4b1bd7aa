// Twins of the reductions that skip NaN, whose arguments Kotlin can name.

@file:JvmName("Tensors")
@file:JvmMultifileClass

package io.tensorscope.kotlin

import io.tensorscope.Tensor

/** [Tensor.nansum] along one axis. */
public fun Tensor.nansum(axis: Int, keepDims: Boolean = false): Tensor = nansum(over(intArrayOf(axis), keepDims))

/** [Tensor.nansum] over the given axes, or else over all. */
public fun Tensor.nansum(vararg axes: Int, keepDims: Boolean = false): Tensor = nansum(over(axes, keepDims))

/** [Tensor.nanprod] along one axis. */
public fun Tensor.nanprod(axis: Int, keepDims: Boolean = false): Tensor = nanprod(over(intArrayOf(axis), keepDims))

/** [Tensor.nanprod] over the given axes, or else over all. */
public fun Tensor.nanprod(vararg axes: Int, keepDims: Boolean = false): Tensor = nanprod(over(axes, keepDims))

/** [Tensor.nanmean] along one axis. */
public fun Tensor.nanmean(axis: Int, keepDims: Boolean = false): Tensor = nanmean(over(intArrayOf(axis), keepDims))

/** [Tensor.nanmean] over the given axes, or else over all. */
public fun Tensor.nanmean(vararg axes: Int, keepDims: Boolean = false): Tensor = nanmean(over(axes, keepDims))

/** [Tensor.nanvar] along one axis. */
public fun Tensor.nanvar(axis: Int, keepDims: Boolean = false, correction: Number = 0): Tensor =
  nanvar(over(intArrayOf(axis), keepDims), correction.toDouble())

/** [Tensor.nanvar] over the given axes, or else over all. */
public fun Tensor.nanvar(vararg axes: Int, keepDims: Boolean = false, correction: Number = 0): Tensor =
  nanvar(over(axes, keepDims), correction.toDouble())

/** [Tensor.nanstd] along one axis. */
public fun Tensor.nanstd(axis: Int, keepDims: Boolean = false, correction: Number = 0): Tensor =
  nanstd(over(intArrayOf(axis), keepDims), correction.toDouble())

/** [Tensor.nanstd] over the given axes, or else over all. */
public fun Tensor.nanstd(vararg axes: Int, keepDims: Boolean = false, correction: Number = 0): Tensor =
  nanstd(over(axes, keepDims), correction.toDouble())

/** [Tensor.nanmax] along one axis. */
public fun Tensor.nanmax(axis: Int, keepDims: Boolean = false): Tensor = nanmax(over(intArrayOf(axis), keepDims))

/** [Tensor.nanmax] over the given axes, or else over all. */
public fun Tensor.nanmax(vararg axes: Int, keepDims: Boolean = false): Tensor = nanmax(over(axes, keepDims))

/** [Tensor.nanmin] along one axis. */
public fun Tensor.nanmin(axis: Int, keepDims: Boolean = false): Tensor = nanmin(over(intArrayOf(axis), keepDims))

/** [Tensor.nanmin] over the given axes, or else over all. */
public fun Tensor.nanmin(vararg axes: Int, keepDims: Boolean = false): Tensor = nanmin(over(axes, keepDims))

/** [Tensor.nanargmax] along one axis. */
public fun Tensor.nanargmax(axis: Int, keepDims: Boolean = false): Tensor = nanargmax(over(intArrayOf(axis), keepDims))

/** [Tensor.nanargmax] over the given axes, or else over all. */
public fun Tensor.nanargmax(vararg axes: Int, keepDims: Boolean = false): Tensor = nanargmax(over(axes, keepDims))

/** [Tensor.nanargmin] along one axis. */
public fun Tensor.nanargmin(axis: Int, keepDims: Boolean = false): Tensor = nanargmin(over(intArrayOf(axis), keepDims))

/** [Tensor.nanargmin] over the given axes, or else over all. */
public fun Tensor.nanargmin(vararg axes: Int, keepDims: Boolean = false): Tensor = nanargmin(over(axes, keepDims))

/** [Tensor.nanmedian] along one axis. */
public fun Tensor.nanmedian(axis: Int, keepDims: Boolean = false): Tensor = nanmedian(over(intArrayOf(axis), keepDims))

/** [Tensor.nanmedian] over the given axes, or else over all. */
public fun Tensor.nanmedian(vararg axes: Int, keepDims: Boolean = false): Tensor = nanmedian(over(axes, keepDims))

/** [Tensor.nanquantile] along one axis. */
public fun Tensor.nanquantile(q: Number, axis: Int, keepDims: Boolean = false): Tensor =
  nanquantile(q.real(), over(intArrayOf(axis), keepDims))

/** [Tensor.nanquantile] over the given axes, or else over all. */
public fun Tensor.nanquantile(q: Number, vararg axes: Int, keepDims: Boolean = false): Tensor =
  nanquantile(q.real(), over(axes, keepDims))
