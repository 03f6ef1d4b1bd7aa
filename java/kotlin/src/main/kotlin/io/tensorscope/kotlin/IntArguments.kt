// Kotlin does not widen Int to Long, so these take Int where the Java methods take lengths and positions.

@file:JvmName("Tensors")
@file:JvmMultifileClass

package io.tensorscope.kotlin

import io.tensorscope.Index
import io.tensorscope.Tensor
import io.tensorscope.TensorRandom

/** [Tensor.reshape] with [Int] lengths. */
public fun Tensor.reshape(first: Int, vararg rest: Int): Tensor = reshape(*widen(first, rest))

/** [Tensor.broadcastTo] with [Int] lengths. */
public fun Tensor.broadcastTo(first: Int, vararg rest: Int): Tensor = broadcastTo(*widen(first, rest))

/** [Tensor.getFloat] with [Int] positions. */
public fun Tensor.getFloat(first: Int, vararg rest: Int): Float = getFloat(*widen(first, rest))

/** [Tensor.getDouble] with [Int] positions. */
public fun Tensor.getDouble(first: Int, vararg rest: Int): Double = getDouble(*widen(first, rest))

/** [Tensor.getLong] with [Int] positions. */
public fun Tensor.getLong(first: Int, vararg rest: Int): Long = getLong(*widen(first, rest))

/** [Tensor.getBoolean] with [Int] positions. */
public fun Tensor.getBoolean(first: Int, vararg rest: Int): Boolean = getBoolean(*widen(first, rest))

/** [Tensor.setDouble] with [Int] positions. */
public fun Tensor.setDouble(value: Double, first: Int, vararg rest: Int): Unit = setDouble(value, *widen(first, rest))

/** [Tensor.setLong] with [Int] positions. */
public fun Tensor.setLong(value: Long, first: Int, vararg rest: Int): Unit = setLong(value, *widen(first, rest))

/** [Tensor.setBoolean] with [Int] positions. */
public fun Tensor.setBoolean(value: Boolean, first: Int, vararg rest: Int): Unit =
  setBoolean(value, *widen(first, rest))

/** [Tensor.tile] with [Int] counts. */
public fun Tensor.tile(first: Int, vararg rest: Int): Tensor = tile(*widen(first, rest))

/** [Tensor.bincount] with an [Int] length. */
public fun Tensor.bincount(minLength: Int): Tensor = bincount(minLength.toLong())

/** [TensorRandom.permutation] with an [Int] length. */
public fun TensorRandom.permutation(length: Int): Tensor = permutation(length.toLong())

/** [Index.step] with an [Int] step: `x[all step -1]`. */
public infix fun Index.step(step: Int): Index = step(step.toLong())
