// Twins for what the others leave: lengths and positions that mix Int and Long, as a shape's and a loop's do, and an
// Int or a Float where Java takes a double.

@file:JvmName("Tensors")
@file:JvmMultifileClass

package io.tensorscope.kotlin

import io.tensorscope.Tensor
import io.tensorscope.TopK
import io.tensorscope.internal.Arguments.narrow

/** [Tensor.reshape] with [Int] and [Long] lengths. */
public fun Tensor.reshape(vararg lengths: Number): Tensor = reshape(*wholes(lengths))

/** [Tensor.broadcastTo] with [Int] and [Long] lengths. */
public fun Tensor.broadcastTo(vararg lengths: Number): Tensor = broadcastTo(*wholes(lengths))

/** [Tensor.tile] with [Int] and [Long] counts. */
public fun Tensor.tile(vararg counts: Number): Tensor = tile(*wholes(counts))

/** [Tensor.getFloat] with [Int] and [Long] positions. */
public fun Tensor.getFloat(vararg index: Number): Float = getFloat(*wholes(index))

/** [Tensor.getDouble] with [Int] and [Long] positions. */
public fun Tensor.getDouble(vararg index: Number): Double = getDouble(*wholes(index))

/** [Tensor.getLong] with [Int] and [Long] positions. */
public fun Tensor.getLong(vararg index: Number): Long = getLong(*wholes(index))

/** [Tensor.getBoolean] with [Int] and [Long] positions. */
public fun Tensor.getBoolean(vararg index: Number): Boolean = getBoolean(*wholes(index))

/** [Tensor.setDouble] with numbers of any primitive types. */
public fun Tensor.setDouble(value: Number, vararg index: Number): Unit = setDouble(value.real(), *wholes(index))

/** [Tensor.setLong] with [Int]s and [Long]s. */
public fun Tensor.setLong(value: Number, vararg index: Number): Unit = setLong(value.whole(), *wholes(index))

/** [Tensor.setBoolean] with [Int] and [Long] positions. */
public fun Tensor.setBoolean(value: Boolean, vararg index: Number): Unit = setBoolean(value, *wholes(index))

/** [Tensor.topK] with a [Long] count, such as a length. */
public fun Tensor.topK(k: Long, axis: Int = -1, largest: Boolean = true): TopK = topK(narrow("topK", k), axis, largest)

/** [Tensor.roll] with a [Long] shift and a named axis. */
public fun Tensor.roll(shift: Long, axis: Int? = null): Tensor = if (axis == null) roll(shift) else roll(shift, axis)

/** [Tensor.repeat] with a [Long] count and a named axis. */
public fun Tensor.repeat(count: Long, axis: Int? = null): Tensor =
  if (axis == null) repeat(count) else repeat(count, axis)

/** [Tensor.split] with a [Long] count. */
public fun Tensor.split(sections: Long, axis: Int = 0): List<Tensor> = split(narrow("split", sections), axis)

/** [Tensor.slidingWindowView] with a [Long] length. */
public fun Tensor.slidingWindowView(length: Long, axis: Int = -1): Tensor =
  slidingWindowView(narrow("slidingWindowView", length), axis)

/** [Tensor.quantile] along one axis, at a number of any primitive type. */
public fun Tensor.quantile(q: Number, axis: Int, keepDims: Boolean = false): Tensor = quantile(q.real(), axis, keepDims)

/** [Tensor.quantile] over the given axes, or else over all, at a number of any primitive type. */
public fun Tensor.quantile(q: Number, vararg axes: Int, keepDims: Boolean = false): Tensor =
  quantile(q.real(), *axes, keepDims = keepDims)

/** [Tensor.isClose] with tolerances of any primitive types. */
public fun Tensor.isClose(expected: Tensor, relative: Number = 1e-5, absolute: Number): Tensor =
  isClose(expected, relative.real(), absolute.real())

/** [Tensor.isClose] with a relative tolerance of any primitive type. */
public fun Tensor.isClose(expected: Tensor, relative: Number): Tensor = isClose(expected, relative.real())

/** [Tensor.allClose] with tolerances of any primitive types. */
public fun Tensor.allClose(expected: Tensor, relative: Number = 1e-5, absolute: Number): Boolean =
  allClose(expected, relative.real(), absolute.real())

/** [Tensor.allClose] with a relative tolerance of any primitive type. */
public fun Tensor.allClose(expected: Tensor, relative: Number): Boolean = allClose(expected, relative.real())
