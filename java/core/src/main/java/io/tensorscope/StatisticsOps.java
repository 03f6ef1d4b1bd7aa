package io.tensorscope;

import io.tensorscope.internal.StatisticsCalls;

/** Covariances, correlations and histograms. */
public sealed interface StatisticsOps permits Tensor {
  /** The sample covariance of each pair of rows. As in NumPy, a row is a variable. */
  default Tensor cov() {
    return cov(true);
  }

  /** As {@link #cov()}, but unless {@code rowvar}, each column is a variable. */
  default Tensor cov(boolean rowvar) {
    return cov(rowvar, 1);
  }

  /**
   * As {@link #cov(boolean)}, dividing by the number of observations less {@code correction}. The
   * result has double precision, and rank 0 for a single variable.
   */
  default Tensor cov(boolean rowvar, double correction) {
    return StatisticsCalls.cov((Tensor) this, rowvar, correction);
  }

  /** Pearson's correlation coefficient for each pair of rows. */
  default Tensor corrcoef() {
    return corrcoef(true);
  }

  /** As {@link #corrcoef()}, but unless {@code rowvar}, for each pair of columns. */
  default Tensor corrcoef(boolean rowvar) {
    return StatisticsCalls.corrcoef((Tensor) this, rowvar);
  }

  /** As {@link #histogram(int)} with ten bins. */
  default Histogram histogram() {
    return histogram(10);
  }

  /**
   * Counts all the elements in equal bins from the least to the greatest. A bin has its left edge,
   * and the last has its right edge too.
   *
   * @throws IllegalArgumentException if an element is NaN or infinite
   */
  default Histogram histogram(int bins) {
    return histogramOf(StatisticsCalls.histogram((Tensor) this, bins, new double[0]));
  }

  /** As {@link #histogram(int)} from {@code low} to {@code high}. It ignores all else, and NaN. */
  default Histogram histogram(int bins, double low, double high) {
    return histogramOf(StatisticsCalls.histogram((Tensor) this, bins, new double[] {low, high}));
  }

  /** As {@link #histogram(int, double, double)}, between the elements of an ascending vector. */
  default Histogram histogram(Tensor edges) {
    return histogramOf(StatisticsCalls.histogramBetween("histogram", (Tensor) this, edges));
  }

  private static Histogram histogramOf(Tensor[] parts) {
    return new Histogram(parts[0], parts[1]);
  }
}
