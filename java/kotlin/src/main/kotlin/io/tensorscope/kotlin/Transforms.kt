// The functions of Fft, as extensions whose arguments Kotlin can name.

@file:JvmName("Tensors")
@file:JvmMultifileClass

package io.tensorscope.kotlin

import io.tensorscope.Tensor
import io.tensorscope.fft.Fft
import io.tensorscope.fft.FftNorm
import io.tensorscope.fft.FftOptions
import io.tensorscope.fft.Window

/** [Fft.fft] of this tensor. */
public fun Tensor.fft(length: Int? = null, axis: Int = -1, norm: FftNorm = FftNorm.BACKWARD): Tensor =
  Fft.fft(this, options(length?.let(::listOf), listOf(axis), norm))

/** [Fft.ifft] of this tensor. */
public fun Tensor.ifft(length: Int? = null, axis: Int = -1, norm: FftNorm = FftNorm.BACKWARD): Tensor =
  Fft.ifft(this, options(length?.let(::listOf), listOf(axis), norm))

/** [Fft.rfft] of this tensor. */
public fun Tensor.rfft(length: Int? = null, axis: Int = -1, norm: FftNorm = FftNorm.BACKWARD): Tensor =
  Fft.rfft(this, options(length?.let(::listOf), listOf(axis), norm))

/** [Fft.irfft] of this tensor. */
public fun Tensor.irfft(length: Int? = null, axis: Int = -1, norm: FftNorm = FftNorm.BACKWARD): Tensor =
  Fft.irfft(this, options(length?.let(::listOf), listOf(axis), norm))

/** [Fft.hfft] of this tensor. */
public fun Tensor.hfft(length: Int? = null, axis: Int = -1, norm: FftNorm = FftNorm.BACKWARD): Tensor =
  Fft.hfft(this, options(length?.let(::listOf), listOf(axis), norm))

/** [Fft.ihfft] of this tensor. */
public fun Tensor.ihfft(length: Int? = null, axis: Int = -1, norm: FftNorm = FftNorm.BACKWARD): Tensor =
  Fft.ihfft(this, options(length?.let(::listOf), listOf(axis), norm))

/** [Fft.fftn] of this tensor. */
public fun Tensor.fftn(lengths: List<Int>? = null, axes: List<Int>? = null, norm: FftNorm = FftNorm.BACKWARD): Tensor =
  Fft.fftn(this, options(lengths, axes, norm))

/** [Fft.ifftn] of this tensor. */
public fun Tensor.ifftn(lengths: List<Int>? = null, axes: List<Int>? = null, norm: FftNorm = FftNorm.BACKWARD): Tensor =
  Fft.ifftn(this, options(lengths, axes, norm))

/** [Fft.rfftn] of this tensor. */
public fun Tensor.rfftn(lengths: List<Int>? = null, axes: List<Int>? = null, norm: FftNorm = FftNorm.BACKWARD): Tensor =
  Fft.rfftn(this, options(lengths, axes, norm))

/** [Fft.irfftn] of this tensor. */
public fun Tensor.irfftn(
  lengths: List<Int>? = null,
  axes: List<Int>? = null,
  norm: FftNorm = FftNorm.BACKWARD,
): Tensor = Fft.irfftn(this, options(lengths, axes, norm))

/** [Fft.stft] of this tensor. */
public fun Tensor.stft(frameLength: Int, hop: Int, window: Window = Window.HANN, centered: Boolean = true): Tensor =
  Fft.window(window, frameLength).use { Fft.stft(this, it, hop, centered) }

internal fun options(lengths: List<Int>?, axes: List<Int>?, norm: FftNorm): FftOptions {
  val scaled = FftOptions.defaults().norm(norm)
  val sized = if (lengths == null) scaled else scaled.length(*lengths.toIntArray())
  return if (axes == null) sized else sized.axis(*axes.toIntArray())
}
