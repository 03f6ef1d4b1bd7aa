package io.tensorscope.nn;

import io.tensorscope.internal.ResizeMode;

/**
 * How {@link SpatialLayers#resize} interpolates: {@code ResizeOptions.bilinear().antialias()}. It
 * is immutable, so each method returns new options. Below, {@code step} is an axis's old length
 * over its new one.
 */
public final class ResizeOptions {
  final ResizeMode mode;
  final boolean alignCorners;
  final boolean antialias;

  private ResizeOptions(ResizeMode mode, boolean alignCorners, boolean antialias) {
    this.mode = mode;
    this.alignCorners = alignCorners;
    this.antialias = antialias;
  }

  /**
   * Output {@code i} is input {@code floor(i * step)}, as in PyTorch's {@code nearest} and OpenCV.
   * This shifts the picture by up to half a pixel.
   */
  public static ResizeOptions nearest() {
    return new ResizeOptions(ResizeMode.NEAREST, false, false);
  }

  /**
   * Output {@code i} is the input under its centre, {@code floor((i + 0.5) * step)}, as in
   * PyTorch's {@code nearest-exact} and Pillow.
   */
  public static ResizeOptions nearestExact() {
    return new ResizeOptions(ResizeMode.NEAREST_EXACT, false, false);
  }

  /**
   * Interpolates between two inputs along each axis. With one or three axes, it is linear or
   * trilinear.
   */
  public static ResizeOptions bilinear() {
    return new ResizeOptions(ResizeMode.LINEAR, false, false);
  }

  /**
   * Interpolates among four inputs along each axis, by Keys' cubic with {@code a = -0.75}, or
   * {@code -0.5} when antialiasing. Floats may overshoot the input's range.
   */
  public static ResizeOptions bicubic() {
    return new ResizeOptions(ResizeMode.CUBIC, false, false);
  }

  /**
   * Puts the centres of the first and last outputs on those of the first and last inputs. The
   * nearest modes refuse it.
   */
  public ResizeOptions alignCorners() {
    return new ResizeOptions(mode, true, antialias);
  }

  /**
   * Widens the filter by {@code step} along an axis that shrinks, so that every input counts, as
   * Pillow and torchvision do. The nearest modes refuse it.
   */
  public ResizeOptions antialias() {
    return new ResizeOptions(mode, alignCorners, true);
  }
}
