package io.tensorscope;

import io.tensorscope.internal.Arguments;
import io.tensorscope.internal.SignalCalls;

/** Functions of sampled signals. Their spectra are in {@link io.tensorscope.fft.Fft}. */
public sealed interface SignalOps permits Tensor {
  /** As {@link #slidingWindowView(int, int)} along the last axis. */
  default Tensor slidingWindowView(int length) {
    return slidingWindowView(length, -1);
  }

  /**
   * A read-only view of every run of {@code length} elements along an axis. That axis counts the
   * runs, and a new last axis goes along each.
   */
  default Tensor slidingWindowView(int length, int axis) {
    return slidingWindowView(new int[] {length}, new int[] {axis});
  }

  /** As {@link #slidingWindowView(int, int)} for each length and axis in turn. */
  default Tensor slidingWindowView(int[] lengths, int[] axes) {
    return SignalCalls.slidingWindowView((Tensor) this, lengths, axes);
  }

  /** The full convolution of two vectors. Its time is the product of their lengths. */
  default Tensor convolve(Tensor other) {
    return convolve(other, ConvolveMode.FULL);
  }

  /** A part of {@link #convolve(Tensor)}. */
  default Tensor convolve(Tensor other, ConvolveMode mode) {
    int code = Arguments.present("convolve", "mode", mode).ordinal();
    return SignalCalls.convolve((Tensor) this, other, code);
  }

  /** As {@link #gradient(int)} for a vector. */
  default Tensor gradient() {
    return SignalCalls.gradient((Tensor) this, null, 1);
  }

  /** The slope along an axis: from both neighbours of a sample, and at the ends from the one. */
  default Tensor gradient(int axis) {
    return gradient(axis, 1);
  }

  /** As {@link #gradient(int)} for samples that are {@code spacing} apart. */
  default Tensor gradient(int axis, double spacing) {
    return SignalCalls.gradient((Tensor) this, new int[] {axis}, spacing);
  }

  /**
   * At each element, the height of the broken line through {@code values} at {@code points}, in
   * double precision. The points must ascend, and the line is level beyond them.
   */
  default Tensor interp(Tensor points, Tensor values) {
    return SignalCalls.interp((Tensor) this, points, values);
  }
}
