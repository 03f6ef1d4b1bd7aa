package io.tensorscope.interop;

import io.tensorscope.Tensor;
import io.tensorscope.internal.Arguments;
import java.awt.image.BufferedImage;
import java.awt.image.Raster;

/**
 * Copies between images and tensors of shape {@code [height, width, channels]}.
 *
 * <pre>{@code
 * Tensor pixels = Images.toRgbTensor(ImageIO.read(photo));
 * ImageIO.write(Images.toImage(pixels.flip(1)), "png", mirrored);
 * }</pre>
 *
 * <p>The channels are grey; grey and alpha; red, green and blue; or those and alpha. Values are the
 * stored ones, with no change of gamma, whereas {@code getRGB} makes a grey of 128 into 188. Alpha
 * is never premultiplied.
 */
@SuppressWarnings("exports") // A caller that has an image already requires java.desktop.
public final class Images {
  private Images() {}

  /**
   * The pixels, with the channels that the image has. They are {@code UINT8}, or {@code UINT16} for
   * an image of 16 bits. Signed and floating-point samples, as a TIFF may have, keep their type.
   *
   * <p>A palette is looked up, and samples of fewer bits are stretched to the full range. Colours
   * that are neither grey nor RGB, such as CMYK, are converted to sRGB.
   */
  public static Tensor toTensor(BufferedImage image) {
    String op = "Images.toTensor";
    return ImageImport.of(Arguments.present(op, "image", image)).toTensor(op);
  }

  /**
   * A raster's samples exactly as they are, with a channel for each band. For a segmentation mask
   * with a palette, {@code toTensor(image.getRaster())} gives the class of each pixel.
   */
  public static Tensor toTensor(Raster raster) {
    String op = "Images.toTensor";
    return ImageImport.of(Arguments.present(op, "raster", raster)).toTensor(op);
  }

  /**
   * The pixels as {@code UINT8} red, green and blue, whatever the image has: what most models take.
   * Grey is repeated, alpha is dropped, and a sample of 16 bits gives its upper 8.
   *
   * @throws IllegalArgumentException if the samples are signed or floating-point, and so have no
   *     agreed range
   */
  public static Tensor toRgbTensor(BufferedImage image) {
    String op = "Images.toRgbTensor";
    return ImageImport.of(Arguments.present(op, "image", image)).asRgb(op).toTensor(op);
  }

  /**
   * A new image of {@code UINT8} or {@code UINT16} pixels, with one to four channels. A matrix is
   * grey. {@link #toTensor(BufferedImage)} gives the same values back. A {@code BOOL} mask is black
   * and white.
   */
  public static BufferedImage toImage(Tensor pixels) {
    return ImageExport.of("Images.toImage", pixels);
  }

  /**
   * A new image with a pixel for each element of a matrix of real numbers. Its colours run from
   * violet for the least finite element, through green, to yellow for the greatest. NaN is
   * transparent.
   */
  public static BufferedImage heatMap(Tensor matrix) {
    return ImageExport.heatMap("Images.heatMap", matrix);
  }
}
