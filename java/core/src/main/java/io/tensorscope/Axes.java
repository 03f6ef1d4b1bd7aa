package io.tensorscope;

import io.tensorscope.internal.Arguments;
import java.util.Arrays;

/**
 * The axes to reduce, and whether to keep them with length 1: {@code x.sum(Axes.of(1).keepDims())}.
 * It is immutable.
 */
public final class Axes {
  private static final int ALL = 0;
  private static final int KEEP_DIMS = 1;
  private static final int LIST = 2;

  /** Two flags and then the axes, as the native side reads them. */
  final int[] encoded;

  private Axes(int[] encoded) {
    this.encoded = encoded;
  }

  /** Exactly these axes; negative ones count from the end. With none, nothing is reduced. */
  public static Axes of(int... axes) {
    int[] encoded = new int[LIST + Arguments.present("Axes.of", "axes", axes).length];
    System.arraycopy(axes, 0, encoded, LIST, axes.length);
    return new Axes(encoded);
  }

  /** Every axis. */
  public static Axes all() {
    return new Axes(new int[] {1, 0});
  }

  /** The same axes, kept in the result with length 1, so that it broadcasts with the operand. */
  public Axes keepDims() {
    int[] kept = encoded.clone();
    kept[KEEP_DIMS] = 1;
    return new Axes(kept);
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Axes axes && Arrays.equals(encoded, axes.encoded);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(encoded);
  }

  @Override
  public String toString() {
    String list = Arrays.toString(Arrays.copyOfRange(encoded, LIST, encoded.length));
    return (encoded[ALL] == 1 ? "all axes" : "axes " + list)
        + (encoded[KEEP_DIMS] == 1 ? ", kept" : "");
  }

  /** Varargs, where naming no axis means all. A null passes through, for the op to report. */
  static Axes orAll(int[] axes) {
    return axes == null ? null : axes.length == 0 ? all() : of(axes);
  }
}
