package io.tensorscope.interop;

import static io.tensorscope.DType.FLOAT64;
import static io.tensorscope.DType.UINT16;
import static io.tensorscope.DType.UINT8;

import io.tensorscope.DType;
import io.tensorscope.Shape;
import io.tensorscope.Tensor;
import io.tensorscope.TensorScope;
import io.tensorscope.internal.DataCalls;
import io.tensorscope.internal.JavaHeap;
import io.tensorscope.internal.JavaHeap.Remedy;
import io.tensorscope.internal.Transfers;
import java.awt.Transparency;
import java.awt.color.ColorSpace;
import java.awt.image.BufferedImage;
import java.awt.image.ColorModel;
import java.awt.image.ComponentColorModel;
import java.awt.image.DataBuffer;
import java.awt.image.DataBufferByte;
import java.awt.image.DataBufferUShort;
import java.awt.image.IndexColorModel;
import java.awt.image.Raster;
import java.awt.image.WritableRaster;
import java.util.stream.IntStream;

/** Makes images of tensors. */
final class ImageExport {
  /** The colours of the map viridis at its ends and quarters. */
  private static final int[] RAMP = {0x440154, 0x3b528b, 0x21918c, 0x5ec962, 0xfde725};

  /** The index of a heat map's hottest colour. The one after it is for NaN. */
  private static final int HOTTEST = 254;

  private ImageExport() {}

  static BufferedImage of(String op, Tensor pixels) {
    DataCalls.checkRange(op, pixels, 0, 0);
    Shape shape = pixels.shape();
    long channels = shape.rank() == 2 ? 1 : shape.rank() == 3 ? shape.get(2) : 0;
    if (channels < 1 || channels > 4) {
      String hint = shape.rank() == 3 ? "; permuteDims(1, 2, 0) puts channels last" : "";
      throw refusal(op, pixels, "is not [height, width] or [height, width, 1 to 4]" + hint);
    } else if (pixels.dtype() == DType.BOOL) {
      requireFit(op, pixels);
      try (Tensor bytes = pixels.astype(UINT8)) {
        return of(op, bytes.multiplyInPlace(255));
      }
    } else if (pixels.dtype() != UINT8 && pixels.dtype() != UINT16) {
      throw refusal(
          op,
          pixels,
          "is not uint8, uint16 or bool; scale it to 0 to 255 and take round().astype(UINT8), or"
              + " draw a matrix with Images.heatMap");
    }
    WritableRaster raster = raster(op, pixels, (int) channels);
    boolean hasAlpha = channels % 2 == 0;
    ColorModel colours =
        new ComponentColorModel(
            ColorSpace.getInstance(channels < 3 ? ColorSpace.CS_GRAY : ColorSpace.CS_sRGB),
            hasAlpha,
            false,
            hasAlpha ? Transparency.TRANSLUCENT : Transparency.OPAQUE,
            raster.getTransferType());
    return new BufferedImage(colours, raster, false, null);
  }

  static BufferedImage heatMap(String op, Tensor matrix) {
    DataCalls.checkRange(op, matrix, 0, 0);
    if (matrix.rank() != 2 || matrix.dtype().isdtype(DType.Kind.COMPLEX_FLOATING)) {
      throw refusal(op, matrix, "is not a matrix of real numbers");
    }
    requireFit(op, matrix);
    try (TensorScope scope = TensorScope.open(op)) {
      // Halved, so that the span of the largest doubles does not overflow.
      Tensor heat = matrix.astype(FLOAT64).multiplyInPlace(0.5);
      Tensor isFinite = heat.isfinite();
      double low = extreme(heat, isFinite, Double.POSITIVE_INFINITY);
      double high = extreme(heat, isFinite, Double.NEGATIVE_INFINITY);
      if (low <= high) {
        heat.subtractInPlace(low).divideInPlace(low < high ? high - low : 1);
      }
      Tensor levels = heat.multiplyInPlace(HOTTEST).addInPlace(0.5).astype(UINT8).minimum(HOTTEST);
      Tensor holes = heat.isnan();
      WritableRaster indices = raster(op, Tensor.where(holes, HOTTEST + 1, levels), 1);
      return new BufferedImage(heatPalette(holes.any().getBoolean()), indices, false, null);
    }
  }

  /** The finite element that is furthest from an infinity, or else that infinity. */
  private static double extreme(Tensor values, Tensor isFinite, double infinity) {
    try (Tensor finite = Tensor.where(isFinite, values, infinity)) {
      return (infinity > 0 ? finite.min() : finite.max()).getDouble();
    }
  }

  /** It is opaque unless it must not be, since a JPEG can have no transparency. */
  private static IndexColorModel heatPalette(boolean hasHoles) {
    int[] colours = new int[HOTTEST + 2];
    for (int level = 0; level <= HOTTEST; level++) {
      double place = (double) level * (RAMP.length - 1) / HOTTEST;
      int below = Math.min((int) place, RAMP.length - 2);
      for (int shift = 0; shift < 24; shift += 8) {
        int from = RAMP[below] >> shift & 0xff;
        int to = RAMP[below + 1] >> shift & 0xff;
        colours[level] |= (int) Math.round(from + (to - from) * (place - below)) << shift;
      }
    }
    return new IndexColorModel(
        8, colours.length, colours, 0, false, hasHoles ? HOTTEST + 1 : -1, DataBuffer.TYPE_BYTE);
  }

  /** Bytes are stored with the channels reversed, which makes the JDK's standard image types. */
  private static WritableRaster raster(String op, Tensor pixels, int channels) {
    requireFit(op, pixels);
    int height = (int) pixels.shape().get(0);
    int width = (int) pixels.shape().get(1);
    int size = (int) pixels.size();
    boolean isBytes = pixels.dtype() == UINT8;
    Class<?> element = isBytes ? byte.class : short.class;
    Object array =
        JavaHeap.newArray(
            op, element, size, (long) size * pixels.dtype().itemSize(), Remedy.SMALLER_TENSOR);
    DataBuffer buffer =
        isBytes
            ? new DataBufferByte((byte[]) array, size)
            : new DataBufferUShort((short[]) array, size);
    boolean isReversed = isBytes && channels > 2;
    int[] offsets =
        IntStream.range(0, channels).map(it -> isReversed ? channels - 1 - it : it).toArray();
    WritableRaster raster =
        Raster.createInterleavedRaster(
            buffer, width, height, width * channels, channels, offsets, null);
    if (!isReversed) {
      Transfers.readBits(op, pixels, 0, array, size);
      return raster;
    }
    byte[] samples = new byte[Strip.capacity(raster) * channels];
    Strip.forEach(
        raster,
        strip -> {
          int start = (int) strip.start() * channels;
          Transfers.readBits(op, pixels, start, samples, strip.pixels() * channels);
          Channels.reverse(samples, strip.pixels(), channels);
          System.arraycopy(samples, 0, array, start, strip.pixels() * channels);
        });
    return raster;
  }

  private static void requireFit(String op, Tensor pixels) {
    if (pixels.size() == 0 || pixels.size() > JavaHeap.MAX_ARRAY_LENGTH) {
      throw refusal(op, pixels, "does not fit an image, which has 1 to about 2^31 samples");
    }
  }

  private static IllegalArgumentException refusal(String op, Tensor tensor, String fault) {
    return new IllegalArgumentException(op + ": " + tensor.dtype() + tensor.shape() + " " + fault);
  }
}
