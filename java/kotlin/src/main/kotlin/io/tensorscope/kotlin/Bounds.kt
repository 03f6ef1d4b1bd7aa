// Whether a number lies beyond all that an integer dtype can hold.

package io.tensorscope.kotlin

import io.tensorscope.DType
import io.tensorscope.Tensor

private fun Tensor.integerLimits() = dtype().takeIf { it.isdtype(DType.Kind.INTEGRAL) }?.iinfo()

internal fun Tensor.isAllAbove(bound: Long) = integerLimits()?.let { it.min() > bound.toBigInteger() } == true

internal fun Tensor.isAllBelow(bound: Long) = integerLimits()?.let { it.max() < bound.toBigInteger() } == true
