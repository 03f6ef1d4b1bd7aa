// The copies of TransferOps, from an Int start.

@file:JvmName("Tensors")
@file:JvmMultifileClass

package io.tensorscope.kotlin

import io.tensorscope.Tensor

/** [Tensor.copyTo] with an [Int] start. */
public fun Tensor.copyTo(start: Int, target: FloatArray, offset: Int, length: Int): Unit =
  copyTo(start.toLong(), target, offset, length)

/** [Tensor.copyFrom] with an [Int] start. */
public fun Tensor.copyFrom(start: Int, source: FloatArray, offset: Int, length: Int): Unit =
  copyFrom(start.toLong(), source, offset, length)

/** [Tensor.copyTo] with an [Int] start. */
public fun Tensor.copyTo(start: Int, target: DoubleArray, offset: Int, length: Int): Unit =
  copyTo(start.toLong(), target, offset, length)

/** [Tensor.copyFrom] with an [Int] start. */
public fun Tensor.copyFrom(start: Int, source: DoubleArray, offset: Int, length: Int): Unit =
  copyFrom(start.toLong(), source, offset, length)

/** [Tensor.copyTo] with an [Int] start. */
public fun Tensor.copyTo(start: Int, target: LongArray, offset: Int, length: Int): Unit =
  copyTo(start.toLong(), target, offset, length)

/** [Tensor.copyFrom] with an [Int] start. */
public fun Tensor.copyFrom(start: Int, source: LongArray, offset: Int, length: Int): Unit =
  copyFrom(start.toLong(), source, offset, length)

/** [Tensor.copyTo] with an [Int] start. */
public fun Tensor.copyTo(start: Int, target: IntArray, offset: Int, length: Int): Unit =
  copyTo(start.toLong(), target, offset, length)

/** [Tensor.copyFrom] with an [Int] start. */
public fun Tensor.copyFrom(start: Int, source: IntArray, offset: Int, length: Int): Unit =
  copyFrom(start.toLong(), source, offset, length)

/** [Tensor.copyTo] with an [Int] start. */
public fun Tensor.copyTo(start: Int, target: ShortArray, offset: Int, length: Int): Unit =
  copyTo(start.toLong(), target, offset, length)

/** [Tensor.copyFrom] with an [Int] start. */
public fun Tensor.copyFrom(start: Int, source: ShortArray, offset: Int, length: Int): Unit =
  copyFrom(start.toLong(), source, offset, length)

/** [Tensor.copyTo] with an [Int] start. */
public fun Tensor.copyTo(start: Int, target: ByteArray, offset: Int, length: Int): Unit =
  copyTo(start.toLong(), target, offset, length)

/** [Tensor.copyFrom] with an [Int] start. */
public fun Tensor.copyFrom(start: Int, source: ByteArray, offset: Int, length: Int): Unit =
  copyFrom(start.toLong(), source, offset, length)

/** [Tensor.copyTo] with an [Int] start. */
public fun Tensor.copyTo(start: Int, target: BooleanArray, offset: Int, length: Int): Unit =
  copyTo(start.toLong(), target, offset, length)

/** [Tensor.copyFrom] with an [Int] start. */
public fun Tensor.copyFrom(start: Int, source: BooleanArray, offset: Int, length: Int): Unit =
  copyFrom(start.toLong(), source, offset, length)
