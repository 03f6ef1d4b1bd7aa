package io.tensorscope;

import io.tensorscope.internal.NanReduction;
import io.tensorscope.internal.StatisticsCalls;

/**
 * Reductions that skip NaN. Axes and dtypes are those of {@link ReductionOps}. Unless a method says
 * otherwise, it gives NaN where all the elements are NaN. Each works on a copy of a float tensor.
 */
public sealed interface NanReductionOps permits Tensor {
  /** The sum of the elements that are not NaN, which is 0 for none. */
  default Tensor nansum(int... axes) {
    return nansum(Axes.orAll(axes));
  }

  /** Like {@link #nansum(int...)}, and can keep the axes. */
  default Tensor nansum(Axes axes) {
    return StatisticsCalls.skippingNan(NanReduction.NANSUM, (Tensor) this, axes, 0);
  }

  /** The product of the elements that are not NaN, which is 1 for none. */
  default Tensor nanprod(int... axes) {
    return nanprod(Axes.orAll(axes));
  }

  /** Like {@link #nanprod(int...)}, and can keep the axes. */
  default Tensor nanprod(Axes axes) {
    return StatisticsCalls.skippingNan(NanReduction.NANPROD, (Tensor) this, axes, 0);
  }

  /** The mean of the elements that are not NaN. */
  default Tensor nanmean(int... axes) {
    return nanmean(Axes.orAll(axes));
  }

  /** Like {@link #nanmean(int...)}, and can keep the axes. */
  default Tensor nanmean(Axes axes) {
    return StatisticsCalls.skippingNan(NanReduction.NANMEAN, (Tensor) this, axes, 0);
  }

  /** The population variance of the elements that are not NaN. */
  default Tensor nanvar(int... axes) {
    return nanvar(Axes.orAll(axes));
  }

  /** Like {@link #nanvar(int...)}, and can keep the axes. */
  default Tensor nanvar(Axes axes) {
    return nanvar(axes, 0);
  }

  /** Like {@link #nanvar(Axes)}, dividing by the number of elements less {@code correction}. */
  default Tensor nanvar(Axes axes, double correction) {
    return StatisticsCalls.skippingNan(NanReduction.NANVAR, (Tensor) this, axes, correction);
  }

  /** The population standard deviation of the elements that are not NaN. */
  default Tensor nanstd(int... axes) {
    return nanstd(Axes.orAll(axes));
  }

  /** Like {@link #nanstd(int...)}, and can keep the axes. */
  default Tensor nanstd(Axes axes) {
    return nanstd(axes, 0);
  }

  /** Like {@link #nanstd(Axes)}, dividing by the number of elements less {@code correction}. */
  default Tensor nanstd(Axes axes, double correction) {
    return StatisticsCalls.skippingNan(NanReduction.NANSTD, (Tensor) this, axes, correction);
  }

  /** The greatest element that is not NaN. */
  default Tensor nanmax(int... axes) {
    return nanmax(Axes.orAll(axes));
  }

  /** Like {@link #nanmax(int...)}, and can keep the axes. */
  default Tensor nanmax(Axes axes) {
    return StatisticsCalls.skippingNan(NanReduction.NANMAX, (Tensor) this, axes, 0);
  }

  /** The least element that is not NaN. */
  default Tensor nanmin(int... axes) {
    return nanmin(Axes.orAll(axes));
  }

  /** Like {@link #nanmin(int...)}, and can keep the axes. */
  default Tensor nanmin(Axes axes) {
    return StatisticsCalls.skippingNan(NanReduction.NANMIN, (Tensor) this, axes, 0);
  }

  /** The index of the first {@link #nanmax(int...)}. Where all are NaN, it is an argument error. */
  default Tensor nanargmax(int... axes) {
    return nanargmax(Axes.orAll(axes));
  }

  /** Like {@link #nanargmax(int...)}, and can keep the axes. */
  default Tensor nanargmax(Axes axes) {
    return StatisticsCalls.skippingNan(NanReduction.NANARGMAX, (Tensor) this, axes, 0);
  }

  /** The index of the first {@link #nanmin(int...)}. Where all are NaN, it is an argument error. */
  default Tensor nanargmin(int... axes) {
    return nanargmin(Axes.orAll(axes));
  }

  /** Like {@link #nanargmin(int...)}, and can keep the axes. */
  default Tensor nanargmin(Axes axes) {
    return StatisticsCalls.skippingNan(NanReduction.NANARGMIN, (Tensor) this, axes, 0);
  }

  /** The median of the elements that are not NaN. */
  default Tensor nanmedian(int... axes) {
    return nanmedian(Axes.orAll(axes));
  }

  /** Like {@link #nanmedian(int...)}, and can keep the axes. */
  default Tensor nanmedian(Axes axes) {
    return StatisticsCalls.skippingNan(NanReduction.NANMEDIAN, (Tensor) this, axes, 0);
  }

  /** The {@link OrderingOps#quantile(double, int...) quantile} of those that are not NaN. */
  default Tensor nanquantile(double q, int... axes) {
    return nanquantile(q, Axes.orAll(axes));
  }

  /** Like {@link #nanquantile(double, int...)}, and can keep the axes. */
  default Tensor nanquantile(double q, Axes axes) {
    return StatisticsCalls.nanquantile((Tensor) this, q, axes);
  }
}
