package io.tensorscope;

import io.tensorscope.internal.OrderingCalls;

/** Which values occur, and how often. Indices and counts are {@code int64}. */
public sealed interface SetOps permits Tensor {
  /** Whether each element equals some element of {@code set}, of any shape. NaN equals nothing. */
  default Tensor isin(Tensor set) {
    return isin(set, false);
  }

  /** Like {@link #isin(Tensor)}, but with {@code invert}, whether each element equals none. */
  default Tensor isin(Tensor set, boolean invert) {
    return OrderingCalls.isin((Tensor) this, set, invert);
  }

  /** The distinct values, as an ascending vector. Every NaN is distinct, and they come last. */
  default Tensor uniqueValues() {
    return OrderingCalls.uniqueValues((Tensor) this);
  }

  /** {@link #uniqueValues()}, and how often each occurs. */
  default UniqueCounts uniqueCounts() {
    Tensor[] parts = OrderingCalls.uniqueCounts((Tensor) this);
    return new UniqueCounts(parts[0], parts[1]);
  }

  /** {@link #uniqueValues()}, and which of them each element is. */
  default UniqueInverse uniqueInverse() {
    Tensor[] parts = OrderingCalls.uniqueInverse((Tensor) this);
    return new UniqueInverse(parts[0], parts[1]);
  }

  /** {@link #uniqueValues()}, with their first indices, the inverse indices and the counts. */
  default UniqueAll uniqueAll() {
    Tensor[] parts = OrderingCalls.uniqueAll((Tensor) this);
    return new UniqueAll(parts[0], parts[1], parts[2], parts[3]);
  }

  /**
   * How often each of 0, 1, 2 and so on, up to the greatest element, occurs in this vector.
   *
   * @throws IllegalArgumentException unless this is a vector of booleans or non-negative integers
   */
  default Tensor bincount() {
    return bincount(0);
  }

  /** Like {@link #bincount()}, with at least {@code minLength} bins. */
  default Tensor bincount(long minLength) {
    return bincount(null, minLength);
  }

  /** Like {@link #bincount()}, but sums each element's weight, as {@code float64}. */
  default Tensor bincount(Tensor weights) {
    return bincount(weights, 0);
  }

  /**
   * Like {@link #bincount(Tensor)}, with at least {@code minLength} bins. If {@code weights} is
   * null, it counts.
   */
  default Tensor bincount(Tensor weights, long minLength) {
    return OrderingCalls.bincount((Tensor) this, weights, minLength);
  }
}
