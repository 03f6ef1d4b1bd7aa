package io.tensorscope.fft;

import io.tensorscope.Tensor;
import io.tensorscope.internal.Arguments;
import io.tensorscope.internal.FftCalls;
import io.tensorscope.internal.FftOp;

/**
 * The functions of {@code numpy.fft}, and spectrograms. A transform of any length {@code n} takes
 * time in proportion to {@code n log n}, and is fastest if {@code n} has only small factors.
 *
 * <p>Single and half floats are transformed in single precision, and all else in double. The tables
 * for a length are charged, and kept until their memory is wanted.
 */
public final class Fft {
  private Fft() {}

  /** The spectrum of each signal along the last axis. */
  public static Tensor fft(Tensor x) {
    return fft(x, FftOptions.defaults());
  }

  /** As {@link #fft(Tensor)}, cut or padded with zeros to {@code length} first. */
  public static Tensor fft(Tensor x, int length) {
    return fft(x, FftOptions.defaults().length(length));
  }

  /** As {@link #fft(Tensor)}, with options. */
  public static Tensor fft(Tensor x, FftOptions options) {
    return transform(FftOp.FFT, x, options);
  }

  /** The inverse of {@link #fft(Tensor)}. */
  public static Tensor ifft(Tensor x) {
    return ifft(x, FftOptions.defaults());
  }

  /** As {@link #ifft(Tensor)}, cut or padded with zeros to {@code length} first. */
  public static Tensor ifft(Tensor x, int length) {
    return ifft(x, FftOptions.defaults().length(length));
  }

  /** As {@link #ifft(Tensor)}, with options. */
  public static Tensor ifft(Tensor x, FftOptions options) {
    return transform(FftOp.IFFT, x, options);
  }

  /**
   * The first {@code n / 2 + 1} bins of {@link #fft(Tensor)} for {@code n} real samples. The rest
   * mirror them.
   */
  public static Tensor rfft(Tensor x) {
    return rfft(x, FftOptions.defaults());
  }

  /** As {@link #rfft(Tensor)}, cut or padded with zeros to {@code length} first. */
  public static Tensor rfft(Tensor x, int length) {
    return rfft(x, FftOptions.defaults().length(length));
  }

  /** As {@link #rfft(Tensor)}, with options. */
  public static Tensor rfft(Tensor x, FftOptions options) {
    return transform(FftOp.RFFT, x, options);
  }

  /** The inverse of {@link #rfft(Tensor)}, for an even number of samples. */
  public static Tensor irfft(Tensor x) {
    return irfft(x, FftOptions.defaults());
  }

  /** As {@link #irfft(Tensor)}, giving {@code length} values. */
  public static Tensor irfft(Tensor x, int length) {
    return irfft(x, FftOptions.defaults().length(length));
  }

  /** As {@link #irfft(Tensor)}, with options. */
  public static Tensor irfft(Tensor x, FftOptions options) {
    return transform(FftOp.IRFFT, x, options);
  }

  /** The real spectrum of a Hermitian signal, given its first half. */
  public static Tensor hfft(Tensor x) {
    return hfft(x, FftOptions.defaults());
  }

  /** As {@link #hfft(Tensor)}, giving {@code length} values. */
  public static Tensor hfft(Tensor x, int length) {
    return hfft(x, FftOptions.defaults().length(length));
  }

  /** As {@link #hfft(Tensor)}, with options. */
  public static Tensor hfft(Tensor x, FftOptions options) {
    return transform(FftOp.HFFT, x, options);
  }

  /** The inverse of {@link #hfft(Tensor)}. */
  public static Tensor ihfft(Tensor x) {
    return ihfft(x, FftOptions.defaults());
  }

  /** As {@link #ihfft(Tensor)}, cut or padded with zeros to {@code length} first. */
  public static Tensor ihfft(Tensor x, int length) {
    return ihfft(x, FftOptions.defaults().length(length));
  }

  /** As {@link #ihfft(Tensor)}, with options. */
  public static Tensor ihfft(Tensor x, FftOptions options) {
    return transform(FftOp.IHFFT, x, options);
  }

  /** {@link #fft(Tensor)} over the last two axes. */
  public static Tensor fft2(Tensor x) {
    return fft2(x, FftOptions.defaults());
  }

  /** As {@link #fft2(Tensor)}, with options. */
  public static Tensor fft2(Tensor x, FftOptions options) {
    return transform(FftOp.FFT2, x, options);
  }

  /** {@link #ifft(Tensor)} over the last two axes. */
  public static Tensor ifft2(Tensor x) {
    return ifft2(x, FftOptions.defaults());
  }

  /** As {@link #ifft2(Tensor)}, with options. */
  public static Tensor ifft2(Tensor x, FftOptions options) {
    return transform(FftOp.IFFT2, x, options);
  }

  /** {@link #fft2(Tensor)} of real samples, with the last axis halved. */
  public static Tensor rfft2(Tensor x) {
    return rfft2(x, FftOptions.defaults());
  }

  /** As {@link #rfft2(Tensor)}, with options. */
  public static Tensor rfft2(Tensor x, FftOptions options) {
    return transform(FftOp.RFFT2, x, options);
  }

  /** The inverse of {@link #rfft2(Tensor)}. */
  public static Tensor irfft2(Tensor x) {
    return irfft2(x, FftOptions.defaults());
  }

  /** As {@link #irfft2(Tensor)}, with options. */
  public static Tensor irfft2(Tensor x, FftOptions options) {
    return transform(FftOp.IRFFT2, x, options);
  }

  /** {@link #fft(Tensor)} over every axis. */
  public static Tensor fftn(Tensor x) {
    return fftn(x, FftOptions.defaults());
  }

  /** As {@link #fftn(Tensor)}, with options. */
  public static Tensor fftn(Tensor x, FftOptions options) {
    return transform(FftOp.FFTN, x, options);
  }

  /** {@link #ifft(Tensor)} over every axis. */
  public static Tensor ifftn(Tensor x) {
    return ifftn(x, FftOptions.defaults());
  }

  /** As {@link #ifftn(Tensor)}, with options. */
  public static Tensor ifftn(Tensor x, FftOptions options) {
    return transform(FftOp.IFFTN, x, options);
  }

  /** {@link #fftn(Tensor)} of real samples, with the last axis halved. */
  public static Tensor rfftn(Tensor x) {
    return rfftn(x, FftOptions.defaults());
  }

  /** As {@link #rfftn(Tensor)}, with options. */
  public static Tensor rfftn(Tensor x, FftOptions options) {
    return transform(FftOp.RFFTN, x, options);
  }

  /** The inverse of {@link #rfftn(Tensor)}. */
  public static Tensor irfftn(Tensor x) {
    return irfftn(x, FftOptions.defaults());
  }

  /** As {@link #irfftn(Tensor)}, with options. */
  public static Tensor irfftn(Tensor x, FftOptions options) {
    return transform(FftOp.IRFFTN, x, options);
  }

  /**
   * The frequency of each bin of {@link #fft(Tensor)}, in cycles per sample, as {@code FLOAT64}.
   */
  public static Tensor fftfreq(int length) {
    return fftfreq(length, 1);
  }

  /** As {@link #fftfreq(int)}, for samples that are {@code spacing} apart. */
  public static Tensor fftfreq(int length, double spacing) {
    return FftCalls.frequencies("fftfreq", length, spacing, false);
  }

  /**
   * The frequency of each bin of {@link #rfft(Tensor)}, in cycles per sample, as {@code FLOAT64}.
   */
  public static Tensor rfftfreq(int length) {
    return rfftfreq(length, 1);
  }

  /** As {@link #rfftfreq(int)}, for samples that are {@code spacing} apart. */
  public static Tensor rfftfreq(int length, double spacing) {
    return FftCalls.frequencies("rfftfreq", length, spacing, true);
  }

  /** Moves the zero frequency to the middle of the given axes, or else of all. */
  public static Tensor fftshift(Tensor x, int... axes) {
    return FftCalls.shift("fftshift", x, axes, false);
  }

  /** The inverse of {@link #fftshift}. */
  public static Tensor ifftshift(Tensor x, int... axes) {
    return FftCalls.shift("ifftshift", x, axes, true);
  }

  /**
   * One period of a window, as {@code FLOAT64}. That suits spectra, and is PyTorch's default.
   * NumPy's symmetric {@code hanning(n)} is the period of {@code n - 1} with its first sample
   * repeated.
   */
  public static Tensor window(Window shape, int length) {
    return FftCalls.window(Arguments.present("window", "shape", shape).ordinal(), length);
  }

  /** As {@link #stft(Tensor, Tensor, int)} with a Hann window of {@code frameLength}. */
  public static Tensor stft(Tensor x, int frameLength, int hop) {
    return FftCalls.stftWithHann("stft", x, frameLength, hop);
  }

  /**
   * The spectra of windowed frames that start {@code hop} samples apart along the last axis, as
   * {@code [..., bins, frames]}. A real signal has the bins of {@link #rfft(Tensor)}. As in {@code
   * torch.stft}, the signal is first mirrored by half a frame at both ends.
   */
  public static Tensor stft(Tensor x, Tensor window, int hop) {
    return stft(x, window, hop, true);
  }

  /** As {@link #stft(Tensor, Tensor, int)}, but unless {@code centered}, nothing is mirrored. */
  public static Tensor stft(Tensor x, Tensor window, int hop, boolean centered) {
    return FftCalls.stft(x, window, hop, centered);
  }

  private static Tensor transform(FftOp op, Tensor x, FftOptions options) {
    Arguments.present(op, "options", options);
    return FftCalls.transform(op, x, options.lengths, options.axes, options.norm.ordinal());
  }
}
