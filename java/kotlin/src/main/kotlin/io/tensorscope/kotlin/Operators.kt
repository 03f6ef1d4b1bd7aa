// There is no plusAssign: it would make `y += x` ambiguous. That rebinds y, and addInPlace writes to it.

@file:JvmName("Tensors")
@file:JvmMultifileClass

package io.tensorscope.kotlin

import io.tensorscope.Tensor

/** [Tensor.add]. */
public operator fun Tensor.plus(other: Tensor): Tensor = add(other)

/** [Tensor.add] with a scalar on the right. */
public operator fun Tensor.plus(other: Number): Tensor = add(other)

/** [Tensor.add] with a scalar on the left. */
public operator fun Number.plus(other: Tensor): Tensor = other.add(this)

/** [Tensor.subtract]. */
public operator fun Tensor.minus(other: Tensor): Tensor = subtract(other)

/** [Tensor.subtract] with a scalar on the right. */
public operator fun Tensor.minus(other: Number): Tensor = subtract(other)

/** [Tensor.subtract] with a scalar on the left. */
public operator fun Number.minus(other: Tensor): Tensor = other.reverseSubtract(this)

/** [Tensor.multiply]. It is elementwise; see [Tensor.matmul]. */
public operator fun Tensor.times(other: Tensor): Tensor = multiply(other)

/** [Tensor.multiply] with a scalar on the right. */
public operator fun Tensor.times(other: Number): Tensor = multiply(other)

/** [Tensor.multiply] with a scalar on the left. */
public operator fun Number.times(other: Tensor): Tensor = other.multiply(this)

/** [Tensor.divide]. Integers give a float, as in NumPy. */
public operator fun Tensor.div(other: Tensor): Tensor = divide(other)

/** [Tensor.divide] with a scalar on the right. */
public operator fun Tensor.div(other: Number): Tensor = divide(other)

/** [Tensor.divide] with a scalar on the left. */
public operator fun Number.div(other: Tensor): Tensor = other.reverseDivide(this)

/** [Tensor.remainder]. It has the divisor's sign, as in NumPy. */
public operator fun Tensor.rem(other: Tensor): Tensor = remainder(other)

/** [Tensor.remainder] with a scalar on the right. */
public operator fun Tensor.rem(other: Number): Tensor = remainder(other)

/** [Tensor.remainder] with a scalar on the left. */
public operator fun Number.rem(other: Tensor): Tensor = other.reverseRemainder(this)

/** [Tensor.negative]. */
public operator fun Tensor.unaryMinus(): Tensor = negative()

/** [Tensor.positive]. */
public operator fun Tensor.unaryPlus(): Tensor = positive()

/** [Tensor.logicalNot]. */
public operator fun Tensor.not(): Tensor = logicalNot()

// Infix functions all bind alike, and less tightly than `+`. That suits comparisons, and nothing else here.

/** [Tensor.matmul]. */
@Deprecated("`a matmul x + b` means `a matmul (x + b)`. Call the method.", ReplaceWith("this.matmul(other)"))
public infix fun Tensor.matmul(other: Tensor): Tensor = matmul(other)

/** [Tensor.bitwiseAnd]. */
@Deprecated("`mask and x lt 4` means `(mask and x) lt 4`. Call the method.", ReplaceWith("this.bitwiseAnd(other)"))
public infix fun Tensor.and(other: Tensor): Tensor = bitwiseAnd(other)

/** [Tensor.bitwiseOr]. */
@Deprecated("`mask or x lt 4` means `(mask or x) lt 4`. Call the method.", ReplaceWith("this.bitwiseOr(other)"))
public infix fun Tensor.or(other: Tensor): Tensor = bitwiseOr(other)

/** [Tensor.bitwiseXor]. */
@Deprecated("`mask xor x lt 4` means `(mask xor x) lt 4`. Call the method.", ReplaceWith("this.bitwiseXor(other)"))
public infix fun Tensor.xor(other: Tensor): Tensor = bitwiseXor(other)

/** [Tensor.equal], Python's `==`. */
public infix fun Tensor.eq(other: Tensor): Tensor = equal(other)

/** [Tensor.equal] with a scalar. */
public infix fun Tensor.eq(other: Number): Tensor = equal(other)

/** [Tensor.notEqual], Python's `!=`. */
public infix fun Tensor.ne(other: Tensor): Tensor = notEqual(other)

/** [Tensor.notEqual] with a scalar. */
public infix fun Tensor.ne(other: Number): Tensor = notEqual(other)

/** [Tensor.less], Python's `<`. */
public infix fun Tensor.lt(other: Tensor): Tensor = less(other)

/** [Tensor.less] with a scalar. */
public infix fun Tensor.lt(other: Number): Tensor = less(other)

/** [Tensor.lessEqual], Python's `<=`. */
public infix fun Tensor.le(other: Tensor): Tensor = lessEqual(other)

/** [Tensor.lessEqual] with a scalar. */
public infix fun Tensor.le(other: Number): Tensor = lessEqual(other)

/** [Tensor.greater], Python's `>`. */
public infix fun Tensor.gt(other: Tensor): Tensor = greater(other)

/** [Tensor.greater] with a scalar. */
public infix fun Tensor.gt(other: Number): Tensor = greater(other)

/** [Tensor.greaterEqual], Python's `>=`. */
public infix fun Tensor.ge(other: Tensor): Tensor = greaterEqual(other)

/** [Tensor.greaterEqual] with a scalar. */
public infix fun Tensor.ge(other: Number): Tensor = greaterEqual(other)
