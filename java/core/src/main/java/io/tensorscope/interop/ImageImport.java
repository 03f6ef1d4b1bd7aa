package io.tensorscope.interop;

import static io.tensorscope.DType.UINT16;
import static io.tensorscope.DType.UINT8;
import static io.tensorscope.interop.Channels.SLACK;
import static io.tensorscope.interop.Channels.swapRedAndBlue;
import static java.awt.image.BufferedImage.TYPE_3BYTE_BGR;
import static java.awt.image.BufferedImage.TYPE_4BYTE_ABGR;
import static java.awt.image.BufferedImage.TYPE_4BYTE_ABGR_PRE;
import static java.awt.image.BufferedImage.TYPE_INT_ARGB;
import static java.awt.image.BufferedImage.TYPE_INT_ARGB_PRE;
import static java.awt.image.BufferedImage.TYPE_INT_BGR;
import static java.awt.image.BufferedImage.TYPE_INT_RGB;
import static java.awt.image.BufferedImage.TYPE_USHORT_555_RGB;
import static java.awt.image.BufferedImage.TYPE_USHORT_565_RGB;

import io.tensorscope.DType;
import io.tensorscope.Tensor;
import io.tensorscope.internal.Imports;
import io.tensorscope.internal.Transfers;
import java.awt.color.ColorSpace;
import java.awt.image.BufferedImage;
import java.awt.image.ColorModel;
import java.awt.image.ComponentSampleModel;
import java.awt.image.DataBuffer;
import java.awt.image.IndexColorModel;
import java.awt.image.Raster;
import java.awt.image.WritableRaster;
import java.util.Arrays;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * A way to read an image into a tensor, chosen by how the image is stored.
 *
 * @param reader gives a strip's samples at the start of a primitive array of the dtype's width,
 *     which it uses again for the next strip
 */
record ImageImport(Raster raster, int channels, DType dtype, Function<Strip, Object> reader) {
  static ImageImport of(BufferedImage image) {
    WritableRaster raster = image.getRaster();
    int channels = raster.getNumBands();
    return switch (image.getType()) {
      case TYPE_INT_RGB, TYPE_INT_ARGB -> unpacked(raster, channels, false, elements(raster));
      case TYPE_INT_BGR -> unpacked(raster, channels, true, elements(raster));
      case TYPE_INT_ARGB_PRE -> unpacked(raster, channels, false, elements(raster)).straight();
      case TYPE_3BYTE_BGR, TYPE_4BYTE_ABGR -> reversed(raster);
      case TYPE_4BYTE_ABGR_PRE -> reversed(raster).straight();
      case TYPE_USHORT_555_RGB, TYPE_USHORT_565_RGB -> highColour(raster, image.getColorModel());
      default -> ofAnyOther(image);
    };
  }

  private static ImageImport ofAnyOther(BufferedImage image) {
    ColorModel colours = image.getColorModel();
    Raster raster = image.getRaster();
    int space = colours.getColorSpace().getType();
    if (colours instanceof IndexColorModel palette) {
      return lookedUp(raster, palette);
    } else if (space != ColorSpace.TYPE_GRAY && space != ColorSpace.TYPE_RGB) {
      int[] argb = new int[Strip.capacity(raster)];
      Function<Strip, Object> converted =
          it -> image.getRGB(it.x(), it.y(), it.width(), it.height(), argb, 0, it.width());
      return unpacked(raster, colours.hasAlpha() ? 4 : 3, false, converted);
    }
    ImageImport stored = of(raster);
    int[] bits = colours.getComponentSize();
    boolean isFull = Arrays.stream(bits).allMatch(it -> it == 8 * stored.dtype.itemSize());
    boolean isReady = isFull && !colours.isAlphaPremultiplied();
    return isReady || !stored.isUnsigned() ? stored : stretched(raster, stored.dtype, colours);
  }

  static ImageImport of(Raster raster) {
    if (raster.getSampleModel() instanceof ComponentSampleModel) {
      DType dtype =
          switch (raster.getTransferType()) {
            case DataBuffer.TYPE_BYTE -> UINT8;
            case DataBuffer.TYPE_USHORT -> UINT16;
            case DataBuffer.TYPE_SHORT -> DType.INT16;
            case DataBuffer.TYPE_FLOAT -> DType.FLOAT32;
            case DataBuffer.TYPE_DOUBLE -> DType.FLOAT64;
            default -> DType.INT32;
          };
      return new ImageImport(raster, raster.getNumBands(), dtype, elements(raster));
    }
    int bits = Arrays.stream(raster.getSampleModel().getSampleSize()).max().orElseThrow();
    return narrowed(raster, bits <= 8 ? UINT8 : bits <= 16 ? UINT16 : DType.INT32, samples(raster));
  }

  Tensor toTensor(String op) {
    long[] lengths = {raster.getHeight(), raster.getWidth(), channels};
    return Imports.filled(
        op, dtype, lengths, tensor -> Strip.forEach(raster, strip -> copy(op, strip, tensor)));
  }

  private void copy(String op, Strip strip, Tensor tensor) {
    Object samples = reader.apply(strip);
    Transfers.writeBits(op, tensor, strip.start() * channels, samples, strip.pixels() * channels);
  }

  /** These pixels as bytes of red, green and blue. */
  ImageImport asRgb(String op) {
    if (!isUnsigned()) {
      throw new IllegalArgumentException(
          op + ": samples of " + dtype + " have no agreed range; scale those of Images.toTensor");
    }
    return (dtype == UINT8 ? this : upperBytes()).threeChannels();
  }

  private boolean isUnsigned() {
    return dtype == UINT8 || dtype == UINT16;
  }

  private ImageImport upperBytes() {
    byte[] bytes = new byte[Strip.capacity(raster) * channels];
    return bytes(
        raster,
        channels,
        strip -> {
          short[] wide = (short[]) reader.apply(strip);
          for (int i = 0, count = strip.pixels() * channels; i < count; i++) {
            bytes[i] = (byte) (wide[i] >> 8);
          }
          return bytes;
        });
  }

  private ImageImport threeChannels() {
    if (channels == 3) {
      return this;
    }
    byte[] rgb = new byte[Strip.capacity(raster) * 3 + SLACK];
    return bytes(
        raster, 3, it -> Channels.toRgb((byte[]) reader.apply(it), it.pixels(), channels, rgb));
  }

  private ImageImport straight() {
    return bytes(raster, 4, it -> Channels.unpremultiply((byte[]) reader.apply(it), it.pixels()));
  }

  private static ImageImport reversed(WritableRaster raster) {
    int channels = raster.getNumBands();
    Function<Strip, Object> stored = elements(Channels.asStored(raster));
    return bytes(
        raster, channels, it -> Channels.reverse((byte[]) stored.apply(it), it.pixels(), channels));
  }

  /** From a {@code short} for each pixel. Each colour is worked out when it is first met. */
  private static ImageImport highColour(Raster raster, ColorModel colours) {
    Function<Strip, Object> stored = elements(raster);
    int[] known = new int[1 << 16];
    int[] argb = new int[Strip.capacity(raster)];
    return unpacked(
        raster,
        3,
        false,
        strip -> {
          short[] packed = (short[]) stored.apply(strip);
          for (int i = 0, count = strip.pixels(); i < count; i++) {
            int pixel = packed[i] & 0xffff;
            if (known[pixel] == 0) {
              known[pixel] = colours.getRGB(pixel);
            }
            argb[i] = known[pixel];
          }
          return argb;
        });
  }

  /** From an {@code int} for each pixel, with alpha in its highest byte. */
  private static ImageImport unpacked(
      Raster raster, int channels, boolean isRedLowest, Function<Strip, Object> source) {
    byte[] bytes = new byte[Strip.capacity(raster) * channels + SLACK];
    return bytes(
        raster,
        channels,
        strip -> {
          int[] packed = (int[]) source.apply(strip);
          for (int i = 0, count = strip.pixels(); i < count; i++) {
            Channels.store(
                bytes, channels * i, isRedLowest ? packed[i] : swapRedAndBlue(packed[i]));
          }
          return bytes;
        });
  }

  private static ImageImport lookedUp(Raster raster, IndexColorModel palette) {
    Function<Strip, int[]> indices = samples(raster);
    // The JDK holds a grey of fewer than 8 bits as an even ramp of a palette.
    int last = palette.getMapSize() - 1;
    boolean isGrey =
        last > 0
            && IntStream.rangeClosed(0, last)
                .allMatch(i -> palette.getRGB(i) == (0xff000000 | 0x010101 * (255 * i / last)));
    int channels = isGrey ? 1 : palette.hasAlpha() ? 4 : 3;
    byte[] bytes = new byte[Strip.capacity(raster) * channels + SLACK];
    return bytes(
        raster,
        channels,
        strip -> {
          int[] index = indices.apply(strip);
          for (int i = 0, count = strip.pixels(); i < count; i++) {
            Channels.store(bytes, channels * i, swapRedAndBlue(palette.getRGB(index[i])));
          }
          return bytes;
        });
  }

  /** Stretches each sample to the dtype's range, and divides premultiplied colours by alpha. */
  private static ImageImport stretched(Raster raster, DType dtype, ColorModel colours) {
    int full = dtype == UINT8 ? 0xff : 0xffff;
    double[] scales =
        Arrays.stream(colours.getComponentSize())
            .mapToDouble(bits -> full / ((1 << bits) - 1.0))
            .toArray();
    int channels = scales.length;
    int last = channels - 1;
    boolean isPremultiplied = colours.isAlphaPremultiplied();
    Function<Strip, int[]> source = samples(raster);
    return narrowed(
        raster,
        dtype,
        strip -> {
          int[] samples = source.apply(strip);
          int end = strip.pixels() * channels;
          for (int channel = 0; channel < channels; channel++) {
            boolean isDivided = isPremultiplied && channel < last;
            double scale = scales[channel] * (isDivided ? full / scales[last] : 1);
            for (int at = 0; at < end; at += channels) {
              int divisor = isDivided ? samples[at + last] : 1;
              double value = divisor == 0 ? 0 : samples[at + channel] * scale / divisor;
              samples[at + channel] = Math.min(full, (int) (value + 0.5));
            }
          }
          return samples;
        });
  }

  private static ImageImport narrowed(Raster raster, DType dtype, Function<Strip, int[]> source) {
    int channels = raster.getNumBands();
    int capacity = Strip.capacity(raster) * channels;
    byte[] bytes = new byte[dtype == UINT8 ? capacity : 0];
    short[] shorts = new short[dtype == UINT16 ? capacity : 0];
    return new ImageImport(
        raster,
        channels,
        dtype,
        strip -> {
          int[] samples = source.apply(strip);
          for (int i = 0; i < bytes.length; i++) {
            bytes[i] = (byte) samples[i];
          }
          for (int i = 0; i < shorts.length; i++) {
            shorts[i] = (short) samples[i];
          }
          return dtype == UINT8 ? bytes : dtype == UINT16 ? shorts : samples;
        });
  }

  private static ImageImport bytes(Raster raster, int channels, Function<Strip, Object> reader) {
    return new ImageImport(raster, channels, UINT8, reader);
  }

  /** A strip as it is stored, but with the bands in order. */
  private static Function<Strip, Object> elements(Raster raster) {
    Object[] array = {null};
    // No strip is larger than the first, for which the raster makes the array.
    return it ->
        array[0] = raster.getDataElements(it.x(), it.y(), it.width(), it.height(), array[0]);
  }

  /** A strip with an {@code int} for each sample. */
  private static Function<Strip, int[]> samples(Raster raster) {
    int[] array = new int[Strip.capacity(raster) * raster.getNumBands()];
    return it -> raster.getPixels(it.x(), it.y(), it.width(), it.height(), array);
  }
}
