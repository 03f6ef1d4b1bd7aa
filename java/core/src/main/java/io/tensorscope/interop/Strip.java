package io.tensorscope.interop;

import java.awt.image.Raster;
import java.util.function.Consumer;

/**
 * Pixels that follow each other in row-major order and form a rectangle: whole rows, or a part of
 * one. Images are converted a strip at a time, which stays in the cache and needs little heap.
 *
 * @param start how many pixels of the raster come before it
 */
record Strip(int x, int y, int width, int height, long start) {
  private static final int MOST_PIXELS = 1 << 13;

  /** The most pixels that a strip of this raster has. */
  static int capacity(Raster raster) {
    return (int) Math.min(MOST_PIXELS, (long) raster.getWidth() * raster.getHeight());
  }

  /** Visits the strips of a raster in order. */
  static void forEach(Raster raster, Consumer<Strip> action) {
    int width = raster.getWidth();
    for (int y = 0, rows; y < raster.getHeight(); y += rows) {
      rows = Math.min(Math.max(1, MOST_PIXELS / width), raster.getHeight() - y);
      for (int x = 0, columns; x < width; x += columns) {
        columns = Math.min(MOST_PIXELS, width - x);
        long start = (long) y * width + x;
        action.accept(new Strip(raster.getMinX() + x, raster.getMinY() + y, columns, rows, start));
      }
    }
  }

  int pixels() {
    return width * height;
  }
}
