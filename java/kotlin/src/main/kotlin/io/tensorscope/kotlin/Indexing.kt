@file:JvmName("Tensors")
@file:JvmMultifileClass

package io.tensorscope.kotlin

import io.tensorscope.Index
import io.tensorscope.Tensor
import io.tensorscope.internal.Access

/** The whole axis, Python's `:`. */
public val all: Index = Index.all()

/** A new axis of length 1, Python's `None`. */
public val newAxis: Index = Index.newAxis()

/** All the axes that no other term takes, Python's `...`. */
public val ellipsis: Index = Index.ellipsis()

/** A view, given by what Python writes between square brackets: `x["1:, ::-1"]`. */
public operator fun Tensor.get(index: String): Tensor = slice(index)

/**
 * The part that the terms pick: `x[1, 2..<5, all]`. Axes after the last term are kept whole.
 *
 * A term is an [Int] or [Long] position, a range or progression of them, an [Index] such as [all], Python's text such
 * as `"1:-1"`, or a [Tensor] of positions or a mask: `x[x gt 0]`. As in NumPy, the result is a copy if a term is a
 * tensor, and otherwise a view.
 *
 * Negative positions count from the end. A range picks the positions that it contains in Kotlin: `2..4` picks
 * three, `-3..-1` the last three, `4 downTo 0 step 2` three backwards, and `1..-1` none. For Python's `1:`,
 * write `"1:"`. As in NumPy, a bound beyond the axis is first moved to its edge.
 *
 * Even one element is a view, which stays until its scope closes. `x.getDouble(i, j)` reads one with no view.
 */
public operator fun Tensor.get(vararg index: Any): Tensor {
  val terms = terms(index)
  return if (terms.any(Access.INSTANCE::isTensor)) select(*terms) else slice(*terms)
}

/** Copies [value], broadcast, into the part that [index] picks, as for [get]: `x[0, all] = row`. */
public operator fun Tensor.set(vararg index: Any, value: Tensor) {
  scatterInPlace(value, *terms(index))
}

/** Fills the part that [index] picks, as for [get]: `x[x lt 0] = 0`. */
public operator fun Tensor.set(vararg index: Any, value: Number) {
  scatterInPlace(value, *terms(index))
}

/** Fills the part that [index] picks, as for [get]: `mask[0..<3] = true`. */
public operator fun Tensor.set(vararg index: Any, value: Boolean) {
  scatterInPlace(value, *terms(index))
}
