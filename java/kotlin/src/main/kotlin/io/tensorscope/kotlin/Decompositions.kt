// The functions of Linalg that have settings, as extensions whose arguments Kotlin can name.

@file:JvmName("Tensors")
@file:JvmMultifileClass

package io.tensorscope.kotlin

import io.tensorscope.MatrixNorm
import io.tensorscope.Tensor
import io.tensorscope.linalg.Linalg
import io.tensorscope.linalg.Lstsq
import io.tensorscope.linalg.Qr
import io.tensorscope.linalg.Svd

/** [Linalg.svd] of this tensor. */
public fun Tensor.svd(fullMatrices: Boolean = true): Svd = Linalg.svd(this, fullMatrices)

/** [Linalg.qr] of this tensor. */
public fun Tensor.qr(complete: Boolean = false): Qr = Linalg.qr(this, complete)

/** [Linalg.cholesky] of this tensor. */
public fun Tensor.cholesky(upper: Boolean = false): Tensor = Linalg.cholesky(this, upper)

/** [Linalg.choleskySolve] with this factor. */
public fun Tensor.choleskySolve(b: Tensor, upper: Boolean = false): Tensor = Linalg.choleskySolve(this, b, upper)

/** [Linalg.solveTriangular] with this triangle. */
public fun Tensor.solveTriangular(b: Tensor, upper: Boolean): Tensor = Linalg.solveTriangular(this, b, upper)

/** [Linalg.lstsq] with this matrix. */
public fun Tensor.lstsq(b: Tensor, rtol: Number? = null): Lstsq =
  if (rtol == null) Linalg.lstsq(this, b) else Linalg.lstsq(this, b, rtol.real())

/** [Linalg.pinv] of this tensor. */
public fun Tensor.pinv(rtol: Number? = null): Tensor =
  if (rtol == null) Linalg.pinv(this) else Linalg.pinv(this, rtol.real())

/** [Linalg.matrixRank] of this tensor. If one tolerance is given, the other is zero. */
public fun Tensor.matrixRank(tol: Number? = null, rtol: Number? = null): Tensor = if (tol == null &&
  rtol == null
) {
  Linalg.matrixRank(this)
} else {
  Linalg.matrixRank(this, (tol ?: 0).real(), (rtol ?: 0).real())
}

/** [Linalg.cond] of this tensor. */
public fun Tensor.cond(norm: MatrixNorm = MatrixNorm.TWO): Tensor = Linalg.cond(this, norm)
