package io.tensorscope.fft;

/** The shape of a {@link Fft#window}. */
public enum Window {
  /** A raised cosine that starts at 0. */
  HANN,
  /** A raised cosine that starts at 0.08. */
  HAMMING,
  /** A sum of three cosines, with low side lobes. */
  BLACKMAN,
  /** A triangle. */
  BARTLETT,
  /** All ones. */
  RECTANGULAR
}
