package io.tensorscope.nn;

import io.tensorscope.Tensor;
import io.tensorscope.internal.Arguments;
import io.tensorscope.internal.SpatialCalls;
import java.util.Arrays;

/**
 * The layers for signals, images and volumes. Call these through {@link Nn}: {@code Nn.conv2d}.
 *
 * <p>Shapes put the channels before the spatial axes, as in PyTorch. In memory, a convolution's
 * result has each pixel's channels side by side, and the other layers here keep that order. It is
 * the quickest input for a convolution, and shows only in that {@code reshape} may copy.
 */
public abstract sealed class SpatialLayers permits Nn {
  SpatialLayers() {}

  /** As {@link #conv1d(Tensor, Tensor, Tensor, ConvOptions)}, with the default options. */
  public static Tensor conv1d(Tensor x, Tensor weight, Tensor bias) {
    return conv1d(x, weight, bias, ConvOptions.defaults());
  }

  /**
   * Like {@link #conv2d(Tensor, Tensor, Tensor, ConvOptions)}, for {@code [batch, channels,
   * length]}.
   */
  public static Tensor conv1d(Tensor x, Tensor weight, Tensor bias, ConvOptions options) {
    return convolve("conv1d", 1, false, x, weight, bias, options);
  }

  /** As {@link #conv2d(Tensor, Tensor, Tensor, ConvOptions)}, with the default options. */
  public static Tensor conv2d(Tensor x, Tensor weight, Tensor bias) {
    return conv2d(x, weight, bias, ConvOptions.defaults());
  }

  /**
   * Slides filters over images, without flipping them. Each length of the result is {@code (length
   * + padding before and after - dilation * (window - 1) - 1) / stride + 1}.
   *
   * <p>Beyond the result, it takes a packed copy of {@code weight} and a workspace for each thread
   * that does not grow with the image.
   *
   * @param x {@code [batch, channels, height, width]}; the batch axis may be left out
   * @param weight {@code [filters, channels / groups, window height, window width]}
   * @param bias {@code [filters]}, or null
   * @return {@code [batch, filters, height, width]}
   */
  public static Tensor conv2d(Tensor x, Tensor weight, Tensor bias, ConvOptions options) {
    return convolve("conv2d", 2, false, x, weight, bias, options);
  }

  /** As {@link #conv3d(Tensor, Tensor, Tensor, ConvOptions)}, with the default options. */
  public static Tensor conv3d(Tensor x, Tensor weight, Tensor bias) {
    return conv3d(x, weight, bias, ConvOptions.defaults());
  }

  /**
   * Like {@link #conv2d(Tensor, Tensor, Tensor, ConvOptions)}, for {@code [batch, channels, depth,
   * height, width]}.
   */
  public static Tensor conv3d(Tensor x, Tensor weight, Tensor bias, ConvOptions options) {
    return convolve("conv3d", 3, false, x, weight, bias, options);
  }

  /** As {@link #convTranspose1d(Tensor, Tensor, Tensor, ConvOptions)}, with the default options. */
  public static Tensor convTranspose1d(Tensor x, Tensor weight, Tensor bias) {
    return convTranspose1d(x, weight, bias, ConvOptions.defaults());
  }

  /**
   * Like {@link #convTranspose2d(Tensor, Tensor, Tensor, ConvOptions)}, for {@code [batch,
   * channels, length]}.
   */
  public static Tensor convTranspose1d(Tensor x, Tensor weight, Tensor bias, ConvOptions options) {
    return convolve("convTranspose1d", 1, true, x, weight, bias, options);
  }

  /** As {@link #convTranspose2d(Tensor, Tensor, Tensor, ConvOptions)}, with the default options. */
  public static Tensor convTranspose2d(Tensor x, Tensor weight, Tensor bias) {
    return convTranspose2d(x, weight, bias, ConvOptions.defaults());
  }

  /**
   * Spreads each pixel over a window of the result, which reverses the shapes of a convolution.
   * Each length of the result is {@code (length - 1) * stride + dilation * (window - 1) + 1 +
   * output padding - padding before and after}.
   *
   * @param x {@code [batch, channels, height, width]}; the batch axis may be left out
   * @param weight {@code [channels, filters / groups, window height, window width]}
   * @param bias {@code [filters]}, or null
   * @return {@code [batch, filters, height, width]}
   */
  public static Tensor convTranspose2d(Tensor x, Tensor weight, Tensor bias, ConvOptions options) {
    return convolve("convTranspose2d", 2, true, x, weight, bias, options);
  }

  /** As {@link #convTranspose3d(Tensor, Tensor, Tensor, ConvOptions)}, with the default options. */
  public static Tensor convTranspose3d(Tensor x, Tensor weight, Tensor bias) {
    return convTranspose3d(x, weight, bias, ConvOptions.defaults());
  }

  /**
   * Like {@link #convTranspose2d(Tensor, Tensor, Tensor, ConvOptions)}, for {@code [batch,
   * channels, depth, height, width]}.
   */
  public static Tensor convTranspose3d(Tensor x, Tensor weight, Tensor bias, ConvOptions options) {
    return convolve("convTranspose3d", 3, true, x, weight, bias, options);
  }

  /** Like {@link #maxPool2d}, for {@code [batch, channels, length]}. */
  public static Tensor maxPool1d(Tensor x, PoolOptions options) {
    return maxPool("maxPool1d", 1, x, options);
  }

  /**
   * The largest element of each window, or NaN if it holds one. It takes integers of up to 32 bits
   * too.
   *
   * @param x {@code [batch, channels, height, width]}; the batch axis may be left out
   */
  public static Tensor maxPool2d(Tensor x, PoolOptions options) {
    return maxPool("maxPool2d", 2, x, options);
  }

  /** Like {@link #maxPool2d}, for {@code [batch, channels, depth, height, width]}. */
  public static Tensor maxPool3d(Tensor x, PoolOptions options) {
    return maxPool("maxPool3d", 3, x, options);
  }

  /** Like {@link #avgPool2d}, for {@code [batch, channels, length]}. */
  public static Tensor avgPool1d(Tensor x, PoolOptions options) {
    return avgPool("avgPool1d", 1, x, options);
  }

  /**
   * The mean of each window.
   *
   * @param x {@code [batch, channels, height, width]}; the batch axis may be left out
   */
  public static Tensor avgPool2d(Tensor x, PoolOptions options) {
    return avgPool("avgPool2d", 2, x, options);
  }

  /** Like {@link #avgPool2d}, for {@code [batch, channels, depth, height, width]}. */
  public static Tensor avgPool3d(Tensor x, PoolOptions options) {
    return avgPool("avgPool3d", 3, x, options);
  }

  /**
   * Averages the last axes down to these lengths. Each output is the mean of every input that its
   * equal share of the axis touches.
   */
  public static Tensor adaptiveAvgPool(Tensor x, int... lengths) {
    return SpatialCalls.adaptiveAvgPool(x, lengths);
  }

  /**
   * The mean of each channel of {@code [batch, channels, ...]}. The other axes stay, with length 1.
   */
  public static Tensor globalAvgPool(Tensor x) {
    return SpatialCalls.globalAvgPool(x);
  }

  /** Like {@link #globalAvgPool}, with the largest element, or NaN if there is one. */
  public static Tensor globalMaxPool(Tensor x) {
    return SpatialCalls.globalMaxPool(x);
  }

  /**
   * {@code (x - mean) / sqrt(variance + epsilon) * weight + bias}, with the statistics that
   * training left.
   *
   * @param x {@code [batch, channels, ...]}
   * @param mean {@code [channels]}, of any dtype, as are the three that follow
   * @param weight may be null
   * @param bias may be null
   */
  public static Tensor batchNorm(
      Tensor x, Tensor mean, Tensor variance, Tensor weight, Tensor bias, double epsilon) {
    return SpatialCalls.batchNorm(x, mean, variance, weight, bias, epsilon);
  }

  /** As with a {@code double}, for Kotlin, which does not widen {@code Float}. */
  public static Tensor batchNorm(
      Tensor x, Tensor mean, Tensor variance, Tensor weight, Tensor bias, float epsilon) {
    return batchNorm(x, mean, variance, weight, bias, (double) epsilon);
  }

  /**
   * Gives the last axes these lengths, as PyTorch's {@code interpolate} does when given a size.
   *
   * <p><b>Pixel centres.</b> A pixel is a square whose value lies at its centre, and the outer
   * edges of the two images coincide. So output {@code i} samples the input at {@code (i + 0.5) *
   * old / new - 0.5}, and beyond the ends the end pixel repeats. {@link ResizeOptions#alignCorners}
   * and the nearest modes state their own rules.
   *
   * <p><b>Antialiasing</b> is off unless {@link ResizeOptions#antialias} asks for it, so shrinking
   * to under half skips some pixels. With it, the filter is as much wider as the image is smaller,
   * and its weights are those inside the image, scaled to sum to 1. Use it to prepare a photo for a
   * model that was trained with Pillow or torchvision.
   *
   * <p>The nearest modes take any dtype. The others take integers too, and round and saturate the
   * result once.
   */
  public static Tensor resize(Tensor x, ResizeOptions options, int... lengths) {
    Arguments.present("resize", "options", options);
    return SpatialCalls.resize(x, lengths, options.mode, options.alignCorners, options.antialias);
  }

  /** As {@link #resize(Tensor, ResizeOptions, int...)}, with lengths such as a shape gives. */
  public static Tensor resize(Tensor x, ResizeOptions options, long first, long... rest) {
    int[] lengths = new int[1 + Arguments.present("resize", "rest", rest).length];
    Arrays.setAll(lengths, i -> Arguments.narrow("resize", i == 0 ? first : rest[i - 1]));
    return resize(x, options, lengths);
  }

  private static Tensor convolve(
      String op,
      int rank,
      boolean transposed,
      Tensor x,
      Tensor weight,
      Tensor bias,
      ConvOptions options) {
    int[] settings = Arguments.present(op, "options", options).sliding.settings(op, rank);
    return SpatialCalls.convolve(
        op, x, weight, bias, settings, options.samePadding, options.groups, transposed);
  }

  private static Tensor maxPool(String op, int rank, Tensor x, PoolOptions options) {
    int[] window = window(op, rank, options);
    return SpatialCalls.maxPool(
        op, x, window, options.sliding.settings(op, rank), options.ceilMode);
  }

  private static Tensor avgPool(String op, int rank, Tensor x, PoolOptions options) {
    int[] window = window(op, rank, options);
    return SpatialCalls.avgPool(
        op, x, window, options.sliding.settings(op, rank), options.ceilMode, options.countsPadding);
  }

  private static int[] window(String op, int rank, PoolOptions options) {
    return Sliding.forEachAxis(
        op, "window", Arguments.present(op, "options", options).window, rank);
  }
}
