package io.tensorscope.nn;

import io.tensorscope.Tensor;
import io.tensorscope.internal.Arguments;
import io.tensorscope.internal.Causality;

/**
 * How {@link Nn#attention} attends: {@code AttentionOptions.defaults().causal().mask(padding)}. It
 * is immutable, so each method returns new options.
 */
public final class AttentionOptions {
  private static final AttentionOptions DEFAULTS =
      new AttentionOptions(null, Double.NaN, Causality.NONE, false);

  final Tensor mask;

  /** NaN for the default. */
  final double scale;

  final Causality causality;
  final boolean groupedQueries;

  private AttentionOptions(Tensor mask, double scale, Causality causality, boolean groupedQueries) {
    this.mask = mask;
    this.scale = scale;
    this.causality = causality;
    this.groupedQueries = groupedQueries;
  }

  /** Every query sees every key, and scores are scaled by {@code 1 / sqrt(depth)}. */
  public static AttentionOptions defaults() {
    return DEFAULTS;
  }

  /**
   * Masks the scores with a tensor that broadcasts to {@code [..., queries, keys]}. A {@code BOOL}
   * mask is true where a key counts. A float one, of the query's dtype or {@code FLOAT32}, is
   * added. The options do not own the mask, which must be open when they are used.
   */
  public AttentionOptions mask(Tensor mask) {
    return new AttentionOptions(
        Arguments.present("mask", "mask", mask), scale, causality, groupedQueries);
  }

  /** Multiplies the scores by this finite factor, in place of {@code 1 / sqrt(depth)}. */
  public AttentionOptions scale(double scale) {
    if (!Double.isFinite(scale)) {
      throw new IllegalArgumentException("scale: the scale is not finite: " + scale);
    }
    return new AttentionOptions(mask, scale, causality, groupedQueries);
  }

  /**
   * Lets query {@code i} see only keys {@code 0} to {@code i}, besides what a mask hides. Queries
   * that follow cached keys need {@link #causalAfterCache} instead.
   */
  public AttentionOptions causal() {
    return new AttentionOptions(mask, scale, Causality.FROM_FIRST_KEY, groupedQueries);
  }

  /**
   * As {@link #causal}, for queries that are the last positions of the sequence: the last query
   * sees every key, and each earlier one a key fewer. This replaces {@code causal()}, and is the
   * same where there are as many queries as keys.
   */
  public AttentionOptions causalAfterCache() {
    return new AttentionOptions(mask, scale, Causality.TO_LAST_KEY, groupedQueries);
  }

  /**
   * Lets the key and value have fewer heads than the query, on the third axis from the end. Each
   * then serves an equal run of query heads, and is not copied.
   */
  public AttentionOptions groupedQueries() {
    return new AttentionOptions(mask, scale, causality, true);
  }
}
