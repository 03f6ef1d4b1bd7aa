package io.tensorscope.nn;

/**
 * How a convolution's window moves: {@code ConvOptions.defaults().stride(2).padding(3)}. It is
 * immutable, so each method returns new options. A method that takes several values takes one for
 * all the spatial axes, or one for each.
 */
public final class ConvOptions {
  private static final ConvOptions DEFAULTS = new ConvOptions(Sliding.DEFAULTS, false, 1);

  final Sliding sliding;
  final boolean samePadding;
  final int groups;

  private ConvOptions(Sliding sliding, boolean samePadding, int groups) {
    this.sliding = sliding;
    this.samePadding = samePadding;
    this.groups = groups;
  }

  /** A stride and a dilation of 1, no padding, and one group. */
  public static ConvOptions defaults() {
    return DEFAULTS;
  }

  /** Sets the distance from one window to the next. */
  public ConvOptions stride(int... stride) {
    return new ConvOptions(sliding.withStride(stride), samePadding, groups);
  }

  /** Sets the distance from one of a window's elements to the next. */
  public ConvOptions dilation(int... dilation) {
    return new ConvOptions(sliding.withDilation(dilation), samePadding, groups);
  }

  /**
   * Puts so many zeros at both ends of the input. A transposed convolution cuts so many elements
   * from both ends of its result instead.
   */
  public ConvOptions padding(int... padding) {
    return padding(padding, padding);
  }

  /**
   * As {@link #padding(int...)}, with the two ends given apart. A causal window pads only before.
   */
  public ConvOptions padding(int[] before, int[] after) {
    return new ConvOptions(sliding.withPadding(before, after), false, groups);
  }

  /**
   * Pads so that the result's length is the input's over the stride, rounded up; in a transposed
   * convolution, times the stride. An odd element goes at the end. This replaces any other padding.
   */
  public ConvOptions samePadding() {
    return new ConvOptions(sliding, true, groups);
  }

  /**
   * Lengthens the result of a transposed convolution at its end, by less than the stride or the
   * dilation. An ordinary convolution refuses any but zero.
   */
  public ConvOptions outputPadding(int... padding) {
    return new ConvOptions(sliding.withOutputPadding(padding), samePadding, groups);
  }

  /**
   * Divides the input and output channels into groups that are convolved apart. As many groups as
   * channels make a depthwise convolution.
   */
  public ConvOptions groups(int groups) {
    if (groups < 1) {
      throw new IllegalArgumentException("groups: the count must be positive, not " + groups);
    }
    return new ConvOptions(sliding, samePadding, groups);
  }
}
