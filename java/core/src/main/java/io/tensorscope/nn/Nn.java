package io.tensorscope.nn;

import io.tensorscope.Tensor;
import io.tensorscope.internal.Arguments;
import io.tensorscope.internal.NnCalls;

/**
 * The layers of a neural network, as in PyTorch's {@code torch.nn.functional}.
 *
 * <p>Each takes any view of any float dtype, and gives a new tensor of that dtype in the current
 * scope. Operands are not promoted: weights must have the input's dtype. Half floats are worked on
 * as {@code FLOAT32} and rounded once.
 */
public final class Nn extends SpatialLayers {
  private Nn() {}

  /** As {@link #linear(Tensor, Tensor, Tensor)}, with no bias. */
  public static Tensor linear(Tensor x, Tensor weight) {
    return linear(x, weight, null);
  }

  /**
   * {@code x} times the transpose of {@code weight}, plus {@code bias}.
   *
   * @param x {@code [..., inputs]}
   * @param weight {@code [outputs, inputs]}
   * @param bias {@code [outputs]}, or null
   * @return {@code [..., outputs]}
   */
  public static Tensor linear(Tensor x, Tensor weight, Tensor bias) {
    return NnCalls.linear(x, weight, bias);
  }

  /** As {@link #linear(Tensor, PackedWeight, Tensor)}, with no bias. */
  public static Tensor linear(Tensor x, PackedWeight weight) {
    return linear(x, weight, null);
  }

  /**
   * {@code x} times the transpose of a weight that is packed already, plus {@code bias}.
   *
   * @param x {@code [..., inputs]}. It has the weight's dtype, or {@code FLOAT32} for one of half
   *     floats. For a quantised weight it is {@code FLOAT32} or a half float.
   * @param bias {@code [outputs]}, of the dtype of {@code x}, or null
   * @return {@code [..., outputs]}, of the dtype of {@code x}
   */
  public static Tensor linear(Tensor x, PackedWeight weight, Tensor bias) {
    return Arguments.present("linear", "weight", weight).applyTo(x, bias);
  }

  /**
   * The row of {@code weight} for each index.
   *
   * @param indices integers of any shape
   * @param weight {@code [rows, width]}, of any dtype
   * @return the shape of {@code indices}, and then {@code width}
   * @throws IndexOutOfBoundsException if an index is negative or not below {@code rows}
   */
  public static Tensor embedding(Tensor indices, Tensor weight) {
    return NnCalls.embedding(indices, weight);
  }

  /** As {@link #attention(Tensor, Tensor, Tensor, AttentionOptions)}, with the default options. */
  public static Tensor attention(Tensor query, Tensor key, Tensor value) {
    return attention(query, key, value, AttentionOptions.defaults());
  }

  /**
   * Scaled dot-product attention: {@code softmax(query keyᵀ * scale + mask) value}. The leading
   * axes, such as batch and head, broadcast. A query whose keys are all masked gets zeros.
   *
   * <p>Scores are computed a block at a time, so the memory beyond the result does not grow with
   * the number of queries or keys.
   *
   * @param query {@code [..., queries, depth]}
   * @param key {@code [..., keys, depth]}
   * @param value {@code [..., keys, width]}
   * @return {@code [..., queries, width]}
   */
  public static Tensor attention(Tensor query, Tensor key, Tensor value, AttentionOptions options) {
    Arguments.present("attention", "options", options);
    return NnCalls.attention(
        query, key, value, options.mask, options.scale, options.causality, options.groupedQueries);
  }

  /**
   * {@code exp(x)}, scaled to sum to one along an axis. It does not overflow. A line that holds NaN
   * or infinity, or only minus infinity, becomes NaN.
   */
  public static Tensor softmax(Tensor x, int axis) {
    return NnCalls.softmax(x, axis);
  }

  /** The logarithm of {@link #softmax}, which stays accurate where that rounds to zero. */
  public static Tensor logSoftmax(Tensor x, int axis) {
    return NnCalls.logSoftmax(x, axis);
  }

  /**
   * {@code (x - mean) / sqrt(variance + epsilon) * weight + bias}, over the last axes.
   *
   * <p>The shape of {@code weight} or {@code bias} says how many axes. Either may be null, and if
   * both are, it is one axis. In every norm, a half-float input may have {@code FLOAT32}
   * parameters.
   */
  public static Tensor layerNorm(Tensor x, Tensor weight, Tensor bias, double epsilon) {
    return NnCalls.layerNorm(x, weight, bias, epsilon);
  }

  /** As with a {@code double}, for Kotlin, which does not widen {@code Float}. */
  public static Tensor layerNorm(Tensor x, Tensor weight, Tensor bias, float epsilon) {
    return layerNorm(x, weight, bias, (double) epsilon);
  }

  /**
   * {@code x / sqrt(mean(x²) + epsilon) * weight}, over the last axes that {@code weight} spans, or
   * over the last one if it is null.
   */
  public static Tensor rmsNorm(Tensor x, Tensor weight, double epsilon) {
    return NnCalls.rmsNorm(x, weight, epsilon);
  }

  /** As with a {@code double}, for Kotlin, which does not widen {@code Float}. */
  public static Tensor rmsNorm(Tensor x, Tensor weight, float epsilon) {
    return rmsNorm(x, weight, (double) epsilon);
  }

  /**
   * Standardises each group of channels in each item, and then scales and shifts each channel.
   *
   * @param x {@code [batch, channels, ...]}
   * @param groups a divisor of {@code channels}
   * @param weight {@code [channels]}, or null
   * @param bias {@code [channels]}, or null
   */
  public static Tensor groupNorm(Tensor x, int groups, Tensor weight, Tensor bias, double epsilon) {
    return NnCalls.groupNorm(x, groups, weight, bias, epsilon);
  }

  /** As with a {@code double}, for Kotlin, which does not widen {@code Float}. */
  public static Tensor groupNorm(Tensor x, int groups, Tensor weight, Tensor bias, float epsilon) {
    return groupNorm(x, groups, weight, bias, (double) epsilon);
  }

  /** {@link #groupNorm} with a group for each channel. */
  public static Tensor instanceNorm(Tensor x, Tensor weight, Tensor bias, double epsilon) {
    return NnCalls.instanceNorm(x, weight, bias, epsilon);
  }

  /** As with a {@code double}, for Kotlin, which does not widen {@code Float}. */
  public static Tensor instanceNorm(Tensor x, Tensor weight, Tensor bias, float epsilon) {
    return instanceNorm(x, weight, bias, (double) epsilon);
  }

  /** {@code max(x, 0)}. It takes integers too. */
  public static Tensor relu(Tensor x) {
    return NnCalls.relu(x);
  }

  /** {@code x}, times {@code slope} where it is negative. PyTorch's default slope is 0.01. */
  public static Tensor leakyRelu(Tensor x, double slope) {
    return NnCalls.leakyRelu(x, slope);
  }

  /** As with a {@code double}, for Kotlin, which does not widen {@code Float}. */
  public static Tensor leakyRelu(Tensor x, float slope) {
    return leakyRelu(x, (double) slope);
  }

  /** {@code x}, or {@code alpha * (exp(x) - 1)} where it is negative. PyTorch's default is 1. */
  public static Tensor elu(Tensor x, double alpha) {
    return NnCalls.elu(x, alpha);
  }

  /** As with a {@code double}, for Kotlin, which does not widen {@code Float}. */
  public static Tensor elu(Tensor x, float alpha) {
    return elu(x, (double) alpha);
  }

  /** {@code x * (1 + erf(x / sqrt(2))) / 2}, as in BERT. */
  public static Tensor gelu(Tensor x) {
    return NnCalls.gelu(x);
  }

  /** The approximation of {@link #gelu} by {@code tanh}, as in GPT-2. */
  public static Tensor geluTanh(Tensor x) {
    return NnCalls.geluTanh(x);
  }

  /** {@code x * sigmoid(x)}, also known as swish. */
  public static Tensor silu(Tensor x) {
    return NnCalls.silu(x);
  }

  /** {@code 1 / (1 + exp(-x))}. */
  public static Tensor sigmoid(Tensor x) {
    return NnCalls.sigmoid(x);
  }

  /** {@code x / 6 + 1 / 2}, kept between 0 and 1. */
  public static Tensor hardSigmoid(Tensor x) {
    return NnCalls.hardSigmoid(x);
  }

  /** {@code x * hardSigmoid(x)}. */
  public static Tensor hardSwish(Tensor x) {
    return NnCalls.hardSwish(x);
  }

  /** {@code log(1 + exp(x))}, which does not overflow. */
  public static Tensor softplus(Tensor x) {
    return NnCalls.softplus(x);
  }
}
