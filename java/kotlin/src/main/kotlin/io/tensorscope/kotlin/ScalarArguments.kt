// Kotlin does not widen Int or Float, so these take any number where the Java methods take a long or a double.

@file:JvmName("Tensors")
@file:JvmMultifileClass

package io.tensorscope.kotlin

import io.tensorscope.Index
import io.tensorscope.Tensor

/** [Tensor.add] with a number of any primitive type. */
public fun Tensor.add(other: Number): Tensor = other.widen({ add(it) }, { add(it) })

/** [Tensor.addInPlace] with a number of any primitive type. */
public fun Tensor.addInPlace(other: Number): Tensor = other.widen({ addInPlace(it) }, { addInPlace(it) })

/** [Tensor.subtract] with a number of any primitive type. */
public fun Tensor.subtract(other: Number): Tensor = other.widen({ subtract(it) }, { subtract(it) })

/** [Tensor.reverseSubtract] with a number of any primitive type. */
public fun Tensor.reverseSubtract(minuend: Number): Tensor =
  minuend.widen({ reverseSubtract(it) }, { reverseSubtract(it) })

/** [Tensor.subtractInPlace] with a number of any primitive type. */
public fun Tensor.subtractInPlace(other: Number): Tensor = other.widen({ subtractInPlace(it) }, { subtractInPlace(it) })

/** [Tensor.multiply] with a number of any primitive type. */
public fun Tensor.multiply(other: Number): Tensor = other.widen({ multiply(it) }, { multiply(it) })

/** [Tensor.multiplyInPlace] with a number of any primitive type. */
public fun Tensor.multiplyInPlace(other: Number): Tensor = other.widen({ multiplyInPlace(it) }, { multiplyInPlace(it) })

/** [Tensor.divide] with a number of any primitive type. */
public fun Tensor.divide(divisor: Number): Tensor = divisor.widen({ divide(it) }, { divide(it) })

/** [Tensor.reverseDivide] with a number of any primitive type. */
public fun Tensor.reverseDivide(dividend: Number): Tensor = dividend.widen({ reverseDivide(it) }, { reverseDivide(it) })

/** [Tensor.divideInPlace] with a number of any primitive type. */
public fun Tensor.divideInPlace(divisor: Number): Tensor = divisor.widen({ divideInPlace(it) }, { divideInPlace(it) })

/** [Tensor.floorDivide] with a number of any primitive type. */
public fun Tensor.floorDivide(divisor: Number): Tensor = divisor.widen({ floorDivide(it) }, { floorDivide(it) })

/** [Tensor.reverseFloorDivide] with a number of any primitive type. */
public fun Tensor.reverseFloorDivide(dividend: Number): Tensor =
  dividend.widen({ reverseFloorDivide(it) }, { reverseFloorDivide(it) })

/** [Tensor.floorDivideInPlace] with a number of any primitive type. */
public fun Tensor.floorDivideInPlace(divisor: Number): Tensor =
  divisor.widen({ floorDivideInPlace(it) }, { floorDivideInPlace(it) })

/** [Tensor.remainder] with a number of any primitive type. */
public fun Tensor.remainder(divisor: Number): Tensor = divisor.widen({ remainder(it) }, { remainder(it) })

/** [Tensor.reverseRemainder] with a number of any primitive type. */
public fun Tensor.reverseRemainder(dividend: Number): Tensor =
  dividend.widen({ reverseRemainder(it) }, { reverseRemainder(it) })

/** [Tensor.remainderInPlace] with a number of any primitive type. */
public fun Tensor.remainderInPlace(divisor: Number): Tensor =
  divisor.widen({ remainderInPlace(it) }, { remainderInPlace(it) })

/** [Tensor.pow] with a number of any primitive type. */
public fun Tensor.pow(exponent: Number): Tensor = exponent.widen({ pow(it) }, { pow(it) })

/** [Tensor.reversePow] with a number of any primitive type. */
public fun Tensor.reversePow(base: Number): Tensor = base.widen({ reversePow(it) }, { reversePow(it) })

/** [Tensor.powInPlace] with a number of any primitive type. */
public fun Tensor.powInPlace(exponent: Number): Tensor = exponent.widen({ powInPlace(it) }, { powInPlace(it) })

/** [Tensor.maximum] with a number of any primitive type. */
public fun Tensor.maximum(other: Number): Tensor = other.widen({ maximum(it) }, { maximum(it) })

/** [Tensor.minimum] with a number of any primitive type. */
public fun Tensor.minimum(other: Number): Tensor = other.widen({ minimum(it) }, { minimum(it) })

/** [Tensor.atan2] with a number of any primitive type. */
public fun Tensor.atan2(x: Number): Tensor = x.widen({ atan2(it) }, { atan2(it) })

/** [Tensor.reverseAtan2] with a number of any primitive type. */
public fun Tensor.reverseAtan2(y: Number): Tensor = y.widen({ reverseAtan2(it) }, { reverseAtan2(it) })

/** [Tensor.hypot] with a number of any primitive type. */
public fun Tensor.hypot(other: Number): Tensor = other.widen({ hypot(it) }, { hypot(it) })

/** [Tensor.logaddexp] with a number of any primitive type. */
public fun Tensor.logaddexp(other: Number): Tensor = other.widen({ logaddexp(it) }, { logaddexp(it) })

/** [Tensor.copysign] with a number of any primitive type. */
public fun Tensor.copysign(sign: Number): Tensor = sign.widen({ copysign(it) }, { copysign(it) })

/** [Tensor.reverseCopysign] with a number of any primitive type. */
public fun Tensor.reverseCopysign(magnitude: Number): Tensor =
  magnitude.widen({ reverseCopysign(it) }, { reverseCopysign(it) })

/** [Tensor.nextafter] with a number of any primitive type. */
public fun Tensor.nextafter(towards: Number): Tensor = towards.widen({ nextafter(it) }, { nextafter(it) })

/** [Tensor.reverseNextafter] with a number of any primitive type. */
public fun Tensor.reverseNextafter(start: Number): Tensor =
  start.widen({ reverseNextafter(it) }, { reverseNextafter(it) })

/** [Tensor.equal] with a number of any primitive type. */
public fun Tensor.equal(other: Number): Tensor = other.widen({ equal(it) }, { equal(it) })

/** [Tensor.notEqual] with a number of any primitive type. */
public fun Tensor.notEqual(other: Number): Tensor = other.widen({ notEqual(it) }, { notEqual(it) })

/** [Tensor.less] with a number of any primitive type. */
public fun Tensor.less(other: Number): Tensor = other.widen({ less(it) }, { less(it) })

/** [Tensor.lessEqual] with a number of any primitive type. */
public fun Tensor.lessEqual(other: Number): Tensor = other.widen({ lessEqual(it) }, { lessEqual(it) })

/** [Tensor.greater] with a number of any primitive type. */
public fun Tensor.greater(other: Number): Tensor = other.widen({ greater(it) }, { greater(it) })

/** [Tensor.greaterEqual] with a number of any primitive type. */
public fun Tensor.greaterEqual(other: Number): Tensor = other.widen({ greaterEqual(it) }, { greaterEqual(it) })

/** [Tensor.fill] with a number of any primitive type. */
public fun Tensor.fill(value: Number): Tensor = value.widen({ fill(it) }, { fill(it) })

/** [Tensor.bitwiseAnd] with an [Int]. */
public fun Tensor.bitwiseAnd(other: Int): Tensor = bitwiseAnd(other.toLong())

/** [Tensor.bitwiseAndInPlace] with an [Int]. */
public fun Tensor.bitwiseAndInPlace(other: Int): Tensor = bitwiseAndInPlace(other.toLong())

/** [Tensor.bitwiseOr] with an [Int]. */
public fun Tensor.bitwiseOr(other: Int): Tensor = bitwiseOr(other.toLong())

/** [Tensor.bitwiseOrInPlace] with an [Int]. */
public fun Tensor.bitwiseOrInPlace(other: Int): Tensor = bitwiseOrInPlace(other.toLong())

/** [Tensor.bitwiseXor] with an [Int]. */
public fun Tensor.bitwiseXor(other: Int): Tensor = bitwiseXor(other.toLong())

/** [Tensor.bitwiseXorInPlace] with an [Int]. */
public fun Tensor.bitwiseXorInPlace(other: Int): Tensor = bitwiseXorInPlace(other.toLong())

/** [Tensor.bitwiseLeftShift] with an [Int]. */
public fun Tensor.bitwiseLeftShift(count: Int): Tensor = bitwiseLeftShift(count.toLong())

/** [Tensor.bitwiseLeftShiftInPlace] with an [Int]. */
public fun Tensor.bitwiseLeftShiftInPlace(count: Int): Tensor = bitwiseLeftShiftInPlace(count.toLong())

/** [Tensor.reverseBitwiseLeftShift] with an [Int]. */
public fun Tensor.reverseBitwiseLeftShift(value: Int): Tensor = reverseBitwiseLeftShift(value.toLong())

/** [Tensor.bitwiseRightShift] with an [Int]. */
public fun Tensor.bitwiseRightShift(count: Int): Tensor = bitwiseRightShift(count.toLong())

/** [Tensor.bitwiseRightShiftInPlace] with an [Int]. */
public fun Tensor.bitwiseRightShiftInPlace(count: Int): Tensor = bitwiseRightShiftInPlace(count.toLong())

/** [Tensor.reverseBitwiseRightShift] with an [Int]. */
public fun Tensor.reverseBitwiseRightShift(value: Int): Tensor = reverseBitwiseRightShift(value.toLong())

/** [Tensor.where] with a number of any primitive type for false. */
public fun where(condition: Tensor, ifTrue: Tensor, ifFalse: Number): Tensor =
  ifFalse.widen({ Tensor.where(condition, ifTrue, it) }, { Tensor.where(condition, ifTrue, it) })

/** [Tensor.where] with a number of any primitive type for true. */
public fun where(condition: Tensor, ifTrue: Number, ifFalse: Tensor): Tensor =
  ifTrue.widen({ Tensor.where(condition, it, ifFalse) }, { Tensor.where(condition, it, ifFalse) })

/** [Tensor.where] with two numbers of any primitive types. */
public fun where(condition: Tensor, ifTrue: Number, ifFalse: Number): Tensor =
  widen(ifTrue, ifFalse, { a, b -> Tensor.where(condition, a, b) }, { a, b -> Tensor.where(condition, a, b) })

/** [Tensor.where], so that every form of it is a top-level function. */
public fun where(condition: Tensor, ifTrue: Tensor, ifFalse: Tensor): Tensor = Tensor.where(condition, ifTrue, ifFalse)

/** [Tensor.scatterInPlace] with a number of any primitive type. */
public fun Tensor.scatterInPlace(value: Number, vararg index: Index): Tensor =
  value.widen({ scatterInPlace(it, *index) }, { scatterInPlace(it, *index) })

/** [Tensor.scatterAddInPlace] with a number of any primitive type. */
public fun Tensor.scatterAddInPlace(value: Number, vararg index: Index): Tensor =
  value.widen({ scatterAddInPlace(it, *index) }, { scatterAddInPlace(it, *index) })
