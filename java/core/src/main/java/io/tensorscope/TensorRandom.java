package io.tensorscope;

import io.tensorscope.internal.RandomCalls;
import io.tensorscope.internal.StoppableLock;
import java.util.function.LongFunction;

/**
 * A seeded source of random tensors.
 *
 * <pre>{@code
 * TensorRandom random = TensorRandom.seeded(42);
 * Tensor weights = random.normal(0, 0.02, DType.FLOAT32, 384, 1536);
 * }</pre>
 *
 * <p>The same seed and the same calls give the same bits on every platform, whatever the number of
 * threads. A call that throws leaves the generator as it was. Threads may share one: their calls
 * take turns, and no two get the same numbers. It holds no native memory.
 *
 * <p>The generator is Philox4x64-10, with a stream of its own for each call. It is not for
 * cryptography.
 */
public final class TensorRandom {
  private final long seed;
  private final StoppableLock lock = new StoppableLock();
  private long draws;

  private TensorRandom(long seed) {
    this.seed = seed;
  }

  /** A new generator. Different seeds, even consecutive ones, give independent numbers. */
  public static TensorRandom seeded(long seed) {
    return new TensorRandom(seed);
  }

  /** As {@link #seeded(long)}, for Kotlin, which does not widen {@code Int}. */
  public static TensorRandom seeded(int seed) {
    return seeded((long) seed);
  }

  /** Floats that are uniform from 0 up to but not including 1. */
  public Tensor uniform(DType dtype, long... shape) {
    return uniform(0, 1, dtype, shape);
  }

  /** As {@link #uniform(DType, long...)}. */
  public Tensor uniform(DType dtype, Shape shape) {
    return uniform(dtype, Shape.lengthsOf(shape));
  }

  /** As {@link #uniform(DType, long...)}, for Kotlin, which does not widen {@code Int}. */
  public Tensor uniform(DType dtype, int first, int... rest) {
    return uniform(dtype, Shape.widen(first, rest));
  }

  /**
   * Floats that are uniform from {@code low} up to but not including {@code high}. Rounding to the
   * dtype never takes a value out of that range. If the two are equal, every element has that
   * value.
   */
  public Tensor uniform(double low, double high, DType dtype, long... shape) {
    return next("uniform", draw -> RandomCalls.uniform(seed, draw, low, high, dtype, shape));
  }

  /** As {@link #uniform(double, double, DType, long...)}. */
  public Tensor uniform(double low, double high, DType dtype, Shape shape) {
    return uniform(low, high, dtype, Shape.lengthsOf(shape));
  }

  /**
   * As {@link #uniform(double, double, DType, long...)}, for Kotlin, which does not widen {@code
   * Int}.
   */
  public Tensor uniform(double low, double high, DType dtype, int first, int... rest) {
    return uniform(low, high, dtype, Shape.widen(first, rest));
  }

  /** Floats from the normal distribution with mean 0 and standard deviation 1. */
  public Tensor normal(DType dtype, long... shape) {
    return normal(0, 1, dtype, shape);
  }

  /** As {@link #normal(DType, long...)}. */
  public Tensor normal(DType dtype, Shape shape) {
    return normal(dtype, Shape.lengthsOf(shape));
  }

  /** As {@link #normal(DType, long...)}, for Kotlin, which does not widen {@code Int}. */
  public Tensor normal(DType dtype, int first, int... rest) {
    return normal(dtype, Shape.widen(first, rest));
  }

  /** Floats from the normal distribution with this mean and standard deviation. */
  public Tensor normal(double mean, double std, DType dtype, long... shape) {
    return next("normal", draw -> RandomCalls.normal(seed, draw, mean, std, dtype, shape));
  }

  /** As {@link #normal(double, double, DType, long...)}. */
  public Tensor normal(double mean, double std, DType dtype, Shape shape) {
    return normal(mean, std, dtype, Shape.lengthsOf(shape));
  }

  /**
   * As {@link #normal(double, double, DType, long...)}, for Kotlin, which does not widen {@code
   * Int}.
   */
  public Tensor normal(double mean, double std, DType dtype, int first, int... rest) {
    return normal(mean, std, dtype, Shape.widen(first, rest));
  }

  /**
   * Integers from {@code low} up to but not including {@code high}, each exactly as likely. The
   * dtype, which may be {@code BOOL}, must hold them all.
   */
  public Tensor integers(long low, long high, DType dtype, long... shape) {
    return next("integers", draw -> RandomCalls.integers(seed, draw, low, high, dtype, shape));
  }

  /** As {@link #integers(long, long, DType, long...)}. */
  public Tensor integers(long low, long high, DType dtype, Shape shape) {
    return integers(low, high, dtype, Shape.lengthsOf(shape));
  }

  /**
   * As {@link #integers(long, long, DType, long...)}, for Kotlin, which does not widen {@code Int}.
   */
  public Tensor integers(long low, long high, DType dtype, int first, int... rest) {
    return integers(low, high, dtype, Shape.widen(first, rest));
  }

  /** The {@code INT64} values from 0 to {@code length - 1}, with each order exactly as likely. */
  public Tensor permutation(long length) {
    return next("permutation", draw -> RandomCalls.permutation(seed, draw, length));
  }

  /** The lock spans the call, because only a call that succeeds may use up its stream. */
  private Tensor next(String op, LongFunction<Tensor> call) {
    lock.lock(op);
    try {
      Tensor result = call.apply(draws);
      draws++;
      return result;
    } finally {
      lock.unlock();
    }
  }
}
