package io.tensorscope.interop;

import java.awt.image.BufferedImage;
import java.awt.image.WritableRaster;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.stream.IntStream;

/** Rearranges the bytes of a strip's pixels. */
final class Channels {
  /** What an array needs beyond its pixels, if they are stored by {@link #store}. */
  static final int SLACK = 3;

  private static final VarHandle INTS =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);

  /** For each alpha and then each premultiplied value, the value before that. */
  private static final byte[] STRAIGHT = new byte[1 << 16];

  static {
    for (int i = 1 << 8; i < STRAIGHT.length; i++) {
      int alpha = i >> 8;
      STRAIGHT[i] = (byte) Math.min(255, (255 * (i & 0xff) + alpha / 2) / alpha);
    }
  }

  private Channels() {}

  /**
   * Stores four channels, the lowest byte first. With fewer, the next pixel overwrites the rest.
   */
  static void store(byte[] bytes, int at, int pixel) {
    INTS.set(bytes, at, pixel);
  }

  /** From the JDK's ARGB to what {@link #store} takes. */
  static int swapRedAndBlue(int pixel) {
    return Integer.rotateRight(Integer.reverseBytes(pixel), 8);
  }

  /**
   * The raster of a {@link BufferedImage#TYPE_3BYTE_BGR} or its like, with the bands in the order
   * of their bytes. The JDK copies that whole, where it would otherwise go byte by byte.
   */
  static WritableRaster asStored(WritableRaster raster) {
    int count = raster.getNumBands();
    int[] bands = IntStream.range(0, count).map(it -> count - 1 - it).toArray();
    return raster.createWritableChild(0, 0, raster.getWidth(), raster.getHeight(), 0, 0, bands);
  }

  /** Reverses the three or four channels of each pixel. */
  static byte[] reverse(byte[] bytes, int pixels, int channels) {
    if (channels == 4) {
      for (int at = 0; at < 4 * pixels; at += 4) {
        INTS.set(bytes, at, Integer.reverseBytes((int) INTS.get(bytes, at)));
      }
      return bytes;
    }
    for (int at = 0; at < 3 * pixels; at += 3) {
      byte first = bytes[at];
      bytes[at] = bytes[at + 2];
      bytes[at + 2] = first;
    }
    return bytes;
  }

  /** Divides the colours of RGBA pixels by their alpha. */
  static byte[] unpremultiply(byte[] bytes, int pixels) {
    for (int at = 0; at < 4 * pixels; at += 4) {
      int row = (bytes[at + 3] & 0xff) << 8;
      bytes[at] = STRAIGHT[row | bytes[at] & 0xff];
      bytes[at + 1] = STRAIGHT[row | bytes[at + 1] & 0xff];
      bytes[at + 2] = STRAIGHT[row | bytes[at + 2] & 0xff];
    }
    return bytes;
  }

  /** Fills {@code rgb} from pixels of one, two or four channels. */
  static byte[] toRgb(byte[] bytes, int pixels, int channels, byte[] rgb) {
    if (channels == 4) {
      for (int i = 0; i < pixels; i++) {
        store(rgb, 3 * i, (int) INTS.get(bytes, 4 * i));
      }
      return rgb;
    }
    for (int i = 0; i < pixels; i++) {
      store(rgb, 3 * i, 0x010101 * (bytes[channels * i] & 0xff));
    }
    return rgb;
  }
}
