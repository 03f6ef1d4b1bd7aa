// From what Kotlin writes between square brackets to the terms that Java takes.

package io.tensorscope.kotlin

import io.tensorscope.Index
import io.tensorscope.Tensor
import io.tensorscope.internal.Access

internal fun terms(index: Array<out Any>): Array<Index> = buildList(index.size) {
  for (part in index) if (part is String) addAll(Access.INSTANCE.parse(part)) else add(term(part))
}.toTypedArray()

private fun term(part: Any): Index = when (part) {
  is Index -> part

  is Tensor -> Index.of(part)

  is Int -> Index.at(part)

  is Long -> Index.at(part)

  is IntProgression -> range(
    LongProgression.fromClosedRange(part.first.toLong(), part.last.toLong(), part.step.toLong()),
  )

  is LongProgression -> range(part)

  else -> throw IllegalArgumentException(
    "index: $part (${part.javaClass.name}) is not a position, a range, a string, a tensor or an Index",
  )
}

private fun range(positions: LongProgression): Index {
  if (positions.isEmpty()) return Index.range(0, 0)
  val first = positions.first
  val last = positions.last
  require((first < 0) == (last < 0)) { "index: $positions has positions from both ends of the axis" }
  // One past the last position would wrap to the other end of the axis, or overflow.
  val stop = if (positions.step > 0) last + 1 else last - 1
  val reachesTheEnd = (stop < 0) != (last < 0)
  return (if (reachesTheEnd) Index.from(first) else Index.range(first, stop)).step(positions.step)
}
