package io.tensorscope.kotlin

import io.tensorscope.text.EncodeOptions

internal fun encodeOptions(maxLength: Int, specialTokens: Boolean) =
  EncodeOptions.defaults().maxLength(maxLength).let { if (specialTokens) it else it.withoutSpecialTokens() }

internal fun <O, V : Any> O.given(value: V?, set: O.(V) -> O) = if (value == null) this else set(value)

internal fun EncodeOptions.padded(length: Int?, left: Boolean): EncodeOptions =
  (if (left) padLeft() else this).given(length, EncodeOptions::padTo)
