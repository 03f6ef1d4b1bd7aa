package io.tensorscope.fft;

import io.tensorscope.internal.Arguments;

/**
 * NumPy's {@code n} or {@code s}, {@code axis} or {@code axes}, and {@code norm}: {@code
 * FftOptions.defaults().length(512).axis(0)}. It is immutable, so each method returns new options.
 */
public final class FftOptions {
  private static final FftOptions DEFAULTS = new FftOptions(null, null, FftNorm.BACKWARD);

  /** Null where the function's default holds. */
  final int[] lengths;

  final int[] axes;
  final FftNorm norm;

  private FftOptions(int[] lengths, int[] axes, FftNorm norm) {
    this.lengths = lengths;
    this.axes = axes;
    this.norm = norm;
  }

  /** Each function's usual axes, at their own lengths, with {@link FftNorm#BACKWARD}. */
  public static FftOptions defaults() {
    return DEFAULTS;
  }

  /**
   * Sets the length of the signals on each axis. The input is cut or padded with zeros to match.
   * Where the result is real, this is its length.
   */
  public FftOptions length(int... lengths) {
    return new FftOptions(Arguments.present("length", "lengths", lengths).clone(), axes, norm);
  }

  /** Sets the axes to transform. A real transform halves the last one named. */
  public FftOptions axis(int... axes) {
    return new FftOptions(lengths, Arguments.present("axis", "axes", axes).clone(), norm);
  }

  /** Sets the scaling. */
  public FftOptions norm(FftNorm norm) {
    return new FftOptions(lengths, axes, Arguments.present("norm", "norm", norm));
  }
}
