package io.tensorscope;

import io.tensorscope.internal.ReductionCalls;
import io.tensorscope.internal.StatisticsCalls;

/**
 * Reductions, running totals and differences.
 *
 * <p>A reduction removes the axes that it is given, or every axis if it is given none: {@code
 * x.sum()}, {@code x.sum(0, -1)}. To keep them with length 1, pass {@code Axes.of(0).keepDims()}.
 *
 * <p>Along every axis, sums of floats are at least as accurate as pairwise summation, and half
 * floats are accumulated in {@code float32}. No result depends on the number of threads.
 */
public sealed interface ReductionOps permits Tensor {
  /**
   * The sum, which is 0 for no elements. Floats keep their dtype. Unsigned integers give {@code
   * uint64}, and other integers and booleans {@code int64}, wrapping around on overflow.
   */
  default Tensor sum(int... axes) {
    return sum(Axes.orAll(axes));
  }

  /** Like {@link #sum(int...)}, and can keep the axes. */
  default Tensor sum(Axes axes) {
    return sum(axes, null);
  }

  /** The sum of the elements cast to {@code dtype}, in that dtype. Null means the default. */
  default Tensor sum(Axes axes, DType dtype) {
    return ReductionCalls.sum((Tensor) this, axes, dtype);
  }

  /**
   * The product, which is 1 for no elements. Floats keep their dtype. Unsigned integers give {@code
   * uint64}, and other integers and booleans {@code int64}, wrapping around on overflow.
   */
  default Tensor prod(int... axes) {
    return prod(Axes.orAll(axes));
  }

  /** Like {@link #prod(int...)}, and can keep the axes. */
  default Tensor prod(Axes axes) {
    return prod(axes, null);
  }

  /** The product of the elements cast to {@code dtype}, in that dtype. Null means the default. */
  default Tensor prod(Axes axes, DType dtype) {
    return ReductionCalls.prod((Tensor) this, axes, dtype);
  }

  /**
   * The mean, which is NaN for no elements. Floats keep their dtype; others give {@code float64}.
   */
  default Tensor mean(int... axes) {
    return mean(Axes.orAll(axes));
  }

  /** Like {@link #mean(int...)}, and can keep the axes. */
  default Tensor mean(Axes axes) {
    return ReductionCalls.mean((Tensor) this, axes);
  }

  /** The population variance, with the dtype of {@link #mean(int...)}. */
  default Tensor var(int... axes) {
    return var(Axes.orAll(axes));
  }

  /** Like {@link #var(int...)}, and can keep the axes. */
  default Tensor var(Axes axes) {
    return var(axes, 0);
  }

  /**
   * The sum of squared distances from the mean, divided by the number of elements less {@code
   * correction}. A correction of 1, which is NumPy's {@code ddof=1}, gives the sample variance.
   */
  default Tensor var(Axes axes, double correction) {
    return ReductionCalls.var((Tensor) this, axes, correction);
  }

  /** The population standard deviation, with the dtype of {@link #mean(int...)}. */
  default Tensor std(int... axes) {
    return std(Axes.orAll(axes));
  }

  /** Like {@link #std(int...)}, and can keep the axes. */
  default Tensor std(Axes axes) {
    return std(axes, 0);
  }

  /** The square root of {@link #var(Axes, double)}. */
  default Tensor std(Axes axes, double correction) {
    return ReductionCalls.std((Tensor) this, axes, correction);
  }

  /**
   * The greatest element, or NaN if any element is NaN.
   *
   * @throws IllegalArgumentException if a reduced axis is empty
   */
  default Tensor max(int... axes) {
    return max(Axes.orAll(axes));
  }

  /** Like {@link #max(int...)}, and can keep the axes. */
  default Tensor max(Axes axes) {
    return ReductionCalls.max((Tensor) this, axes);
  }

  /**
   * The least element, or NaN if any element is NaN.
   *
   * @throws IllegalArgumentException if a reduced axis is empty
   */
  default Tensor min(int... axes) {
    return min(Axes.orAll(axes));
  }

  /** Like {@link #min(int...)}, and can keep the axes. */
  default Tensor min(Axes axes) {
    return ReductionCalls.min((Tensor) this, axes);
  }

  /**
   * The {@code int64} index of the first NaN, or else of the first greatest element. Over several
   * axes, it counts their elements in row-major order.
   *
   * @throws IllegalArgumentException if a reduced axis is empty
   */
  default Tensor argmax(int... axes) {
    return argmax(Axes.orAll(axes));
  }

  /** Like {@link #argmax(int...)}, and can keep the axes. */
  default Tensor argmax(Axes axes) {
    return ReductionCalls.argmax((Tensor) this, axes);
  }

  /**
   * The {@code int64} index of the first NaN, or else of the first least element. Over several
   * axes, it counts their elements in row-major order.
   *
   * @throws IllegalArgumentException if a reduced axis is empty
   */
  default Tensor argmin(int... axes) {
    return argmin(Axes.orAll(axes));
  }

  /** Like {@link #argmin(int...)}, and can keep the axes. */
  default Tensor argmin(Axes axes) {
    return ReductionCalls.argmin((Tensor) this, axes);
  }

  /** Whether no element is zero, as {@code bool}. It is true for no elements, and NaN is true. */
  default Tensor all(int... axes) {
    return all(Axes.orAll(axes));
  }

  /** Like {@link #all(int...)}, and can keep the axes. */
  default Tensor all(Axes axes) {
    return ReductionCalls.all((Tensor) this, axes);
  }

  /**
   * Whether some element is not zero, as {@code bool}. It is false for no elements, and NaN is
   * true.
   */
  default Tensor any(int... axes) {
    return any(Axes.orAll(axes));
  }

  /** Like {@link #any(int...)}, and can keep the axes. */
  default Tensor any(Axes axes) {
    return ReductionCalls.any((Tensor) this, axes);
  }

  /** How many elements are not zero, as {@code int64}. NaN is counted. */
  default Tensor countNonzero(int... axes) {
    return countNonzero(Axes.orAll(axes));
  }

  /** Like {@link #countNonzero(int...)}, and can keep the axes. */
  default Tensor countNonzero(Axes axes) {
    return ReductionCalls.countNonzero((Tensor) this, axes);
  }

  /**
   * {@code log(sum(exp(x)))} without overflow, which is -∞ for no elements. Its dtype is that of
   * {@link #mean(int...)}.
   */
  default Tensor logsumexp(int... axes) {
    return logsumexp(Axes.orAll(axes));
  }

  /** Like {@link #logsumexp(int...)}, and can keep the axes. */
  default Tensor logsumexp(Axes axes) {
    return StatisticsCalls.logsumexp((Tensor) this, axes);
  }

  /**
   * The running sum of a vector, with the dtype of {@link #sum(int...)}.
   *
   * @throws IllegalArgumentException if this tensor has several axes
   */
  default Tensor cumulativeSum() {
    return ReductionCalls.cumulativeSum((Tensor) this, null, null, false);
  }

  /** The running sum along an axis, with the dtype of {@link #sum(int...)}. */
  default Tensor cumulativeSum(int axis) {
    return cumulativeSum(axis, null, false);
  }

  /**
   * The running sum along an axis.
   *
   * @param dtype the dtype of the result, to which elements are cast first, or null for the default
   * @param includeInitial whether the result starts with 0, and so is one longer
   */
  default Tensor cumulativeSum(int axis, DType dtype, boolean includeInitial) {
    return ReductionCalls.cumulativeSum((Tensor) this, new int[] {axis}, dtype, includeInitial);
  }

  /**
   * The running product of a vector, with the dtype of {@link #prod(int...)}.
   *
   * @throws IllegalArgumentException if this tensor has several axes
   */
  default Tensor cumulativeProd() {
    return ReductionCalls.cumulativeProd((Tensor) this, null, null, false);
  }

  /** The running product along an axis, with the dtype of {@link #prod(int...)}. */
  default Tensor cumulativeProd(int axis) {
    return cumulativeProd(axis, null, false);
  }

  /**
   * The running product along an axis.
   *
   * @param dtype the dtype of the result, to which elements are cast first, or null for the default
   * @param includeInitial whether the result starts with 1, and so is one longer
   */
  default Tensor cumulativeProd(int axis, DType dtype, boolean includeInitial) {
    return ReductionCalls.cumulativeProd((Tensor) this, new int[] {axis}, dtype, includeInitial);
  }

  /** As {@link #cumulativeMax(int)} for a vector. */
  default Tensor cumulativeMax() {
    return ReductionCalls.cumulativeMax((Tensor) this, null);
  }

  /** The greatest element so far along an axis, which is NaN from the first NaN on. */
  default Tensor cumulativeMax(int axis) {
    return ReductionCalls.cumulativeMax((Tensor) this, new int[] {axis});
  }

  /** As {@link #cumulativeMin(int)} for a vector. */
  default Tensor cumulativeMin() {
    return ReductionCalls.cumulativeMin((Tensor) this, null);
  }

  /** The least element so far along an axis, which is NaN from the first NaN on. */
  default Tensor cumulativeMin(int axis) {
    return ReductionCalls.cumulativeMin((Tensor) this, new int[] {axis});
  }

  /**
   * Each element less the one before it, along the last axis. For booleans, whether they differ.
   */
  default Tensor diff() {
    return diff(1);
  }

  /** {@link #diff()}, applied {@code n} times. */
  default Tensor diff(int n) {
    return diff(n, -1);
  }

  /** {@link #diff(int)} along an axis. */
  default Tensor diff(int n, int axis) {
    return diff(n, axis, null, null);
  }

  /**
   * Like {@link #diff(int, int)}, after joining {@code prepend} and {@code append} to the ends of
   * the axis. Each is null, or has rank 0, or matches this tensor on every other axis. As in NumPy,
   * they are ignored if {@code n} is 0.
   */
  default Tensor diff(int n, int axis, Tensor prepend, Tensor append) {
    return ReductionCalls.diff((Tensor) this, axis, n, prepend, append);
  }
}
