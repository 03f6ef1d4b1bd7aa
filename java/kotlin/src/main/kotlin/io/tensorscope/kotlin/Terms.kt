// From what Kotlin writes between square brackets to the terms that Java takes.

package io.tensorscope.kotlin

import io.tensorscope.Index
import io.tensorscope.Tensor

internal inline fun Tensor.write(index: Array<out Any>, action: Tensor.(Array<Index>) -> Unit) {
  val text = index.singleOrNull() as? String
  if (text == null) action(terms(index)) else slice(text).use { it.action(emptyArray()) }
}

internal fun terms(index: Array<out Any>): Array<Index> = Array(index.size) {
  when (val term = index[it]) {
    is Index -> term

    is Tensor -> Index.of(term)

    is Int -> Index.at(term)

    is Long -> Index.at(term)

    is IntProgression -> range(
      LongProgression.fromClosedRange(term.first.toLong(), term.last.toLong(), term.step.toLong()),
    )

    is LongProgression -> range(term)

    else -> throw IllegalArgumentException(
      "index: $term (${term.javaClass.name}) is not a position, a range, a tensor or an Index",
    )
  }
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
