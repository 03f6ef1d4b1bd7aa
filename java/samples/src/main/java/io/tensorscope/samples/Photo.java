package io.tensorscope.samples;

import com.drew.imaging.ImageMetadataReader;
import com.drew.imaging.ImageProcessingException;
import com.drew.metadata.Directory;
import com.drew.metadata.exif.ExifIFD0Directory;
import io.tensorscope.Tensor;
import io.tensorscope.interop.Images;
import java.awt.image.BufferedImage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import javax.imageio.ImageIO;

/**
 * An image as it is stored, and how to turn it. A phone stores its sensor's rows, and notes in the
 * EXIF data which way is up.
 *
 * @param orientation as EXIF numbers them, from 1 to 8
 */
record Photo(BufferedImage stored, int orientation) {
  private static final int UPRIGHT = 1;

  Photo(BufferedImage upright) {
    this(upright, UPRIGHT);
  }

  static Photo read(Path file) throws IOException {
    BufferedImage image = Files.isRegularFile(file) ? ImageIO.read(file.toFile()) : null;
    if (image == null) {
      throw new IOException(file + " is not a JPEG, PNG, GIF, BMP or TIFF file");
    }
    try {
      Directory exif =
          ImageMetadataReader.readMetadata(file.toFile())
              .getFirstDirectoryOfType(ExifIFD0Directory.class);
      Integer noted = exif == null ? null : exif.getInteger(ExifIFD0Directory.TAG_ORIENTATION);
      return new Photo(image, Objects.requireNonNullElse(noted, UPRIGHT));
    } catch (ImageProcessingException e) {
      throw new IOException("cannot tell which way up " + file + " is", e);
    }
  }

  /** The pixels as a viewer shows them: {@code uint8[height, width, 3]}. Turning copies nothing. */
  Tensor upright() {
    Tensor pixels = Images.toRgbTensor(stored);
    return switch (orientation) {
      case 2 -> pixels.flip(1);
      case 3 -> pixels.flip(0, 1);
      case 4 -> pixels.flip(0);
      case 5 -> pixels.permuteDims(1, 0, 2);
      case 6 -> pixels.permuteDims(1, 0, 2).flip(1);
      case 7 -> pixels.permuteDims(1, 0, 2).flip(0, 1);
      case 8 -> pixels.permuteDims(1, 0, 2).flip(0);
      default -> pixels;
    };
  }
}
