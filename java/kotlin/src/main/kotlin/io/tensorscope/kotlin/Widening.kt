package io.tensorscope.kotlin

/** Passes this number to the `long` or the `double` overload of an op, as Java would. */
internal inline fun <T> Number.widen(integer: (Long) -> T, real: (Double) -> T): T = when (this) {
  is Double, is Float -> real(toDouble())
  is Int, is Long, is Short, is Byte -> integer(toLong())
  else -> throw IllegalArgumentException("the scalar $this (${javaClass.name}) is not of a primitive type")
}

/** Likewise for two numbers, which are passed as integers only if both are. */
internal inline fun <T> widen(
  first: Number,
  second: Number,
  integers: (Long, Long) -> T,
  reals: (Double, Double) -> T,
): T = first.widen(
  { a -> second.widen({ b -> integers(a, b) }, { b -> reals(a.toDouble(), b) }) },
  { a -> reals(a, second.real()) },
)

internal fun widen(first: Int, rest: IntArray): LongArray =
  LongArray(1 + rest.size) { (if (it == 0) first else rest[it - 1]).toLong() }

internal fun Number.real(): Double = widen(Long::toDouble) { it }

/** A length, a position or a count, which no rounding may change. */
internal fun Number.whole(): Long = widen({
  it
}, { throw IllegalArgumentException("$this is a ${javaClass.simpleName} where an Int or a Long is needed") })

internal fun wholes(numbers: Array<out Number>): LongArray = LongArray(numbers.size) { numbers[it].whole() }
