@file:JvmName("Tensors")
@file:JvmMultifileClass

package io.tensorscope.kotlin

import io.tensorscope.DType
import io.tensorscope.Shape
import io.tensorscope.Tensor

/** [Tensor.shape]. */
public val Tensor.shape: Shape get() = shape()

/** [Tensor.dtype]. */
public val Tensor.dtype: DType get() = dtype()

/** [Tensor.rank]. */
public val Tensor.rank: Int get() = rank()

/** [Tensor.size]. */
public val Tensor.size: Long get() = size()

/** [Tensor.transpose]: a new view, in the current scope. */
public val Tensor.T: Tensor get() = transpose()

/** [Tensor.matrixTranspose]: a new view, in the current scope. */
public val Tensor.mT: Tensor get() = matrixTranspose()

/** [Tensor.rows], for `for (row in x)`. */
public operator fun Tensor.iterator(): Iterator<Tensor> = rows().iterator()

/** [Tensor.toNestedArray]: `matrix.toNestedArray<Array<FloatArray>>()`. */
public inline fun <reified A : Any> Tensor.toNestedArray(): A = toNestedArray(A::class.java)
