package io.tensorscope;

import io.tensorscope.internal.Arguments;
import io.tensorscope.internal.OrderingCalls;

/**
 * Sorting, selection by rank, and searching.
 *
 * <p>Every sort is stable: equal elements, such as the two zeros, keep their order. Indices are
 * {@code int64}.
 */
public sealed interface OrderingOps permits Tensor {
  /** A copy that ascends along the last axis, with NaN last. */
  default Tensor sort() {
    return sort(-1);
  }

  /** A copy that ascends along an axis, with NaN last. */
  default Tensor sort(int axis) {
    return sort(axis, false);
  }

  /** A copy that is sorted along an axis. NaN comes last in either direction. */
  default Tensor sort(int axis, boolean descending) {
    return OrderingCalls.sort((Tensor) this, axis, descending);
  }

  /** The index of the element that {@link #sort()} puts in each place. */
  default Tensor argsort() {
    return argsort(-1);
  }

  /** The index of the element that {@link #sort(int)} puts in each place. */
  default Tensor argsort(int axis) {
    return argsort(axis, false);
  }

  /** The index of the element that {@link #sort(int, boolean)} puts in each place. */
  default Tensor argsort(int axis, boolean descending) {
    return OrderingCalls.argsort((Tensor) this, axis, descending);
  }

  /**
   * The {@code k} greatest elements along the last axis, greatest first, and their indices. NaN is
   * greater than any number, and ties go to the lowest index. When {@code k} is a small part of the
   * axis, the working memory grows only with {@code k}.
   *
   * @throws IllegalArgumentException if {@code k} is negative or longer than the axis
   */
  default TopK topK(int k) {
    return topK(k, -1);
  }

  /** Like {@link #topK(int)}, along any axis. */
  default TopK topK(int k, int axis) {
    return topK(k, axis, true);
  }

  /** Like {@link #topK(int, int)}, but unless {@code largest}, the least elements, least first. */
  default TopK topK(int k, int axis, boolean largest) {
    Tensor[] parts = OrderingCalls.topK((Tensor) this, k, axis, largest);
    return new TopK(parts[0], parts[1]);
  }

  /**
   * For each value, the first index at which inserting it keeps this vector sorted. The vector must
   * ascend, with NaN last; otherwise the indices are in range but mean nothing.
   */
  default Tensor searchsorted(Tensor values) {
    return searchsorted(values, SearchSide.LEFT);
  }

  /** Like {@link #searchsorted(Tensor)}, on either side of any equal elements. */
  default Tensor searchsorted(Tensor values, SearchSide side) {
    return searchsorted(values, side, null);
  }

  /**
   * Like {@link #searchsorted(Tensor, SearchSide)}, in a vector that {@code sorter} puts in order.
   *
   * @param sorter indices such as those of {@link #argsort()}, or null if this vector is sorted
   */
  default Tensor searchsorted(Tensor values, SearchSide side, Tensor sorter) {
    boolean right = Arguments.present("searchsorted", "side", side) == SearchSide.RIGHT;
    return OrderingCalls.searchsorted((Tensor) this, values, right, sorter);
  }

  /** {@link #searchsorted(Tensor)} for one {@code int64} value. The result has rank 0. */
  default Tensor searchsorted(long value) {
    return searchsorted(value, SearchSide.LEFT);
  }

  /** Like {@link #searchsorted(long)}, on either side of any equal elements. */
  default Tensor searchsorted(long value, SearchSide side) {
    try (Tensor values = Tensor.scalar(value)) {
      return searchsorted(values, side);
    }
  }

  /** {@link #searchsorted(Tensor)} for one {@code float64} value. The result has rank 0. */
  default Tensor searchsorted(double value) {
    return searchsorted(value, SearchSide.LEFT);
  }

  /** Like {@link #searchsorted(double)}, on either side of any equal elements. */
  default Tensor searchsorted(double value, SearchSide side) {
    try (Tensor values = Tensor.scalar(value)) {
      return searchsorted(values, side);
    }
  }

  /**
   * The middle element, or the mean of the middle two, over the given axes or else over all. It is
   * NaN if any element is, or if there are none. Floats keep their dtype; others give {@code
   * float64}.
   */
  default Tensor median(int... axes) {
    return median(Axes.orAll(axes));
  }

  /** Like {@link #median(int...)}, and can keep the axes. */
  default Tensor median(Axes axes) {
    return OrderingCalls.median((Tensor) this, axes);
  }

  /**
   * The value a fraction {@code q} of the way through the sorted elements, interpolated linearly,
   * over the given axes or else over all. It is NaN if any element is. Floats keep their dtype, and
   * integers give {@code float64}.
   *
   * @throws IllegalArgumentException if {@code q} is not from 0 to 1, a reduced axis is empty, or
   *     the dtype is {@code bool}
   */
  default Tensor quantile(double q, int... axes) {
    return quantile(q, Axes.orAll(axes));
  }

  /** Like {@link #quantile(double, int...)}, and can keep the axes. */
  default Tensor quantile(double q, Axes axes) {
    return OrderingCalls.quantile((Tensor) this, q, axes);
  }

  /**
   * A {@link #quantile(double, int...) quantile} for each float in {@code q}, whose axes come first
   * in the result. The result has the common dtype of this tensor and {@code q}.
   */
  default Tensor quantile(Tensor q, int... axes) {
    return quantile(q, Axes.orAll(axes));
  }

  /** Like {@link #quantile(Tensor, int...)}, and can keep the axes. */
  default Tensor quantile(Tensor q, Axes axes) {
    return OrderingCalls.quantiles("quantile", (Tensor) this, q, axes);
  }
}
