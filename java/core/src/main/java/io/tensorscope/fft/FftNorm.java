package io.tensorscope.fft;

/** Which of a transform and its inverse is divided by the length. */
public enum FftNorm {
  /** The inverse, which is the default. */
  BACKWARD,
  /** Both, by its square root, so that each keeps a signal's energy. */
  ORTHO,
  /** The forward transform. */
  FORWARD
}
