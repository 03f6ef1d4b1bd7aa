package io.tensorscope.nn;

/**
 * The window of a pooling, and how it moves: {@code PoolOptions.window(3).stride(2).padding(1)}. It
 * is immutable, so each method returns new options. A method that takes several values takes one
 * for all the spatial axes, or one for each.
 */
public final class PoolOptions {
  final int[] window;
  final Sliding sliding;
  final boolean ceilMode;
  final boolean countsPadding;

  private PoolOptions(int[] window, Sliding sliding, boolean ceilMode, boolean countsPadding) {
    this.window = window;
    this.sliding = sliding;
    this.ceilMode = ceilMode;
    this.countsPadding = countsPadding;
  }

  /** Windows of these lengths that lie side by side, with no padding. */
  public static PoolOptions window(int... lengths) {
    int[] window = Sliding.checked("window", lengths, 1);
    return new PoolOptions(window, Sliding.DEFAULTS.withStride(window), false, true);
  }

  /** Sets the distance from one window to the next, which is otherwise the window's length. */
  public PoolOptions stride(int... stride) {
    return new PoolOptions(window, sliding.withStride(stride), ceilMode, countsPadding);
  }

  /** Sets the distance from one of a window's elements to the next. */
  public PoolOptions dilation(int... dilation) {
    return new PoolOptions(window, sliding.withDilation(dilation), ceilMode, countsPadding);
  }

  /**
   * Pads both ends of the input, by at most half the window. Padding is never a window's maximum,
   * and is zeros in its average.
   */
  public PoolOptions padding(int... padding) {
    return new PoolOptions(window, sliding.withPadding(padding, padding), ceilMode, countsPadding);
  }

  /** Keeps a last window that overhangs the padding, if it starts before the input's end. */
  public PoolOptions ceilMode() {
    return new PoolOptions(window, sliding, true, countsPadding);
  }

  /** Leaves padding out of an average's divisor, as {@code count_include_pad=False} does. */
  public PoolOptions excludePadding() {
    return new PoolOptions(window, sliding, ceilMode, false);
  }
}
