package io.tensorscope;

import io.tensorscope.internal.Arguments;
import io.tensorscope.internal.CreationCalls;
import java.util.Arrays;

/** The length of each axis of a tensor. It is immutable, and prints as {@code [3, 4]}. */
public final class Shape {
  private final long[] lengths;

  Shape(long[] lengths) {
    this.lengths = lengths;
  }

  /**
   * A shape with the given lengths. With none, it is the shape of a scalar.
   *
   * @throws IllegalArgumentException if a length is negative, there are more than 64, or the size
   *     overflows
   */
  public static Shape of(long... lengths) {
    long[] copy = Arguments.present("Shape.of", "lengths", lengths).clone();
    CreationCalls.checkShape("Shape.of", copy);
    return new Shape(copy);
  }

  /** As {@link #of(long...)}, for Kotlin, which does not widen {@code Int}. */
  public static Shape of(int first, int... rest) {
    return of(widen(first, rest));
  }

  /** The shape that all the given ones broadcast to. */
  public static Shape broadcastShapes(Shape... shapes) {
    long[] common = {};
    for (Shape shape : Arguments.present("broadcastShapes", "shapes", shapes)) {
      common =
          CreationCalls.broadcastShapes(
              common, Arguments.present("broadcastShapes", "a shape", shape).lengths);
    }
    return new Shape(common);
  }

  /** The number of axes. */
  public int rank() {
    return lengths.length;
  }

  /** The length of an axis. A negative axis counts from the end. */
  public long get(int axis) {
    if (axis < -lengths.length || axis >= lengths.length) {
      throw new IllegalArgumentException("get: axis " + axis + " is out of range for " + this);
    }
    return lengths[axis < 0 ? axis + lengths.length : axis];
  }

  /** The number of elements: the product of the lengths. */
  public long size() {
    long size = 1;
    for (long length : lengths) {
      size *= length;
    }
    return size;
  }

  /** The lengths, in a new array. */
  public long[] toArray() {
    return lengths.clone();
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Shape shape && Arrays.equals(lengths, shape.lengths);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(lengths);
  }

  @Override
  public String toString() {
    return Arrays.toString(lengths);
  }

  /** The lengths, to be read only. A null passes through, for the op to report under its name. */
  static long[] lengthsOf(Shape shape) {
    return shape == null ? null : shape.lengths;
  }

  /** Joins the arguments of an {@code (int, int...)} twin. A null passes through. */
  static long[] widen(int first, int[] rest) {
    if (rest == null) {
      return null;
    }
    long[] lengths = new long[1 + rest.length];
    lengths[0] = first;
    for (int i = 0; i < rest.length; i++) {
      lengths[1 + i] = rest[i];
    }
    return lengths;
  }

  /** Puts a length before others. A null passes through. */
  static long[] join(long first, long[] rest) {
    if (rest == null) {
      return null;
    }
    long[] lengths = new long[1 + rest.length];
    lengths[0] = first;
    System.arraycopy(rest, 0, lengths, 1, rest.length);
    return lengths;
  }
}
