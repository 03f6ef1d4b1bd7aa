package io.tensorscope.interop;

import static io.tensorscope.DType.FLOAT32;
import static io.tensorscope.DType.UINT16;
import static io.tensorscope.DType.UINT8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tensorscope.DType;
import io.tensorscope.NoLeaks;
import io.tensorscope.Shape;
import io.tensorscope.Tensor;
import io.tensorscope.TensorOutOfMemoryException;
import io.tensorscope.TensorRandom;
import io.tensorscope.TensorScope;
import io.tensorscope.internal.Preview;
import java.awt.Transparency;
import java.awt.color.ColorSpace;
import java.awt.image.BandedSampleModel;
import java.awt.image.BufferedImage;
import java.awt.image.ColorModel;
import java.awt.image.ComponentColorModel;
import java.awt.image.DataBuffer;
import java.awt.image.Raster;
import java.awt.image.WritableRaster;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Against the JDK's own reading of each type. {@code ./dev models} compares files with Pillow. */
@ExtendWith(NoLeaks.class)
class ImagesTest {
  static IntStream standardTypes() {
    return IntStream.rangeClosed(BufferedImage.TYPE_INT_RGB, BufferedImage.TYPE_BYTE_INDEXED);
  }

  /** A part of a larger image, so that its rows are apart and start at an odd bit. */
  private static BufferedImage noise(int type, int width, int height) {
    BufferedImage image = new BufferedImage(width + 5, height + 2, type);
    int[] colours = new Random(type).ints((long) width * height).toArray();
    image.setRGB(3, 1, width, height, colours, 0, width);
    return image.getSubimage(3, 1, width, height);
  }

  /** The JDK divides by alpha in floats, so a quotient that ends in a half may go either way. */
  private static void settleTies(BufferedImage image, int[] straight) {
    int[] stored =
        image.getRaster().getPixels(0, 0, image.getWidth(), image.getHeight(), (int[]) null);
    for (int i = 0; i < stored.length; i++) {
      int alpha = stored[i | 3];
      if (alpha > 0 && 2 * (255 * stored[i] % alpha) == alpha) {
        straight[i] = 255 * stored[i] / alpha + 1;
      }
    }
  }

  @ParameterizedTest
  @MethodSource("standardTypes")
  void everyStandardTypeGivesItsPixelsAndTakesThemBack(int type) {
    // Several rows to a strip, and several strips to a row.
    for (BufferedImage image : List.of(noise(type, 131, 70), noise(type, 9001, 2))) {
      int width = image.getWidth();
      int height = image.getHeight();
      boolean isWide = type == BufferedImage.TYPE_USHORT_GRAY;
      boolean isGamma = isWide || type == BufferedImage.TYPE_BYTE_GRAY;
      boolean isGrey = isGamma || type == BufferedImage.TYPE_BYTE_BINARY;
      int channels = isGrey ? 1 : image.getColorModel().hasAlpha() ? 4 : 3;
      int[] expected =
          isGamma
              ? image.getRaster().getPixels(0, 0, width, height, (int[]) null)
              : IntStream.of(image.getRGB(0, 0, width, height, null, 0, width))
                  .flatMap(it -> IntStream.of(it >> 16, it >> 8, it, it >> 24).limit(channels))
                  .map(it -> it & 0xff)
                  .toArray();
      if (image.isAlphaPremultiplied()) {
        settleTies(image, expected);
      }
      Tensor pixels = Images.toTensor(image);

      assertThat(pixels.dtype()).isEqualTo(isWide ? UINT16 : UINT8);
      assertThat(pixels.shape()).isEqualTo(Shape.of(height, width, channels));
      assertThat(pixels.toIntArray()).isEqualTo(expected);
      assertThat(Images.toTensor(Images.toImage(pixels)).toIntArray()).isEqualTo(expected);
      Tensor rgb = pixels.slice("..., :3").broadcastTo(height, width, 3);
      assertThat(Images.toRgbTensor(image).toIntArray())
          .isEqualTo(rgb.bitwiseRightShift(isWide ? 8 : 0).toIntArray());
    }
  }

  @Test
  void anyViewOfOneToFourChannelsBecomesAnImage() {
    for (DType dtype : List.of(UINT8, UINT16)) {
      for (int channels = 1; channels <= 4; channels++) {
        Tensor planes =
            TensorRandom.seeded(1).integers(0, 1 << 8 * dtype.itemSize(), dtype, channels, 99, 101);
        Tensor pixels = planes.permuteDims(1, 2, 0).flip(0);
        BufferedImage image = Images.toImage(pixels);

        assertThat(image.getRaster().getPixels(0, 0, 101, 99, (int[]) null))
            .isEqualTo(pixels.toIntArray());
        assertThat(image.getColorModel().hasAlpha()).isEqualTo(channels % 2 == 0);
      }
    }
    BufferedImage orange = Images.toImage(Tensor.of(new byte[] {-1, -56, 0}, UINT8, 1, 1, 3));
    assertThat(orange.getRGB(0, 0)).isEqualTo(0xffffc800);
    assertThat(Images.toTensor(Images.toImage(Tensor.eye(DType.BOOL, 2))).toIntArray())
        .containsExactly(255, 0, 0, 255);
    assertThat(orange.getType()).isEqualTo(BufferedImage.TYPE_3BYTE_BGR);
  }

  @Test
  void aCustomImageIsStretchedAndDividedByAlphaWithNoGamma() {
    ColorModel twelveBits =
        new ComponentColorModel(
            ColorSpace.getInstance(ColorSpace.CS_GRAY),
            new int[] {12, 12},
            true,
            true,
            Transparency.TRANSLUCENT,
            DataBuffer.TYPE_USHORT);
    WritableRaster raster = twelveBits.createCompatibleWritableRaster(3, 1);
    raster.setPixels(0, 0, 3, 1, new int[] {4095, 4095, 273, 1365, 0, 0});

    assertThat(Images.toTensor(new BufferedImage(twelveBits, raster, true, null)).toIntArray())
        .containsExactly(65535, 65535, 65535 / 5, 65535 / 3, 0, 0);
  }

  @Test
  void aRasterGivesItsSamplesWhateverTheyAre() {
    BufferedImage mask = noise(BufferedImage.TYPE_BYTE_BINARY, 9, 2);
    assertThat(Images.toTensor(mask.getRaster()).toIntArray())
        .isEqualTo(mask.getRaster().getPixels(0, 0, 9, 2, (int[]) null));

    WritableRaster bands =
        Raster.createWritableRaster(new BandedSampleModel(DataBuffer.TYPE_FLOAT, 2, 1, 5), null);
    float[] samples = {0.5f, -1, 2, 3, 4, 5, 6, 7, 8, 1e9f};
    bands.setPixels(0, 0, 2, 1, samples);
    Tensor tensor = Images.toTensor(bands.createTranslatedChild(-7, 40));
    assertThat(tensor.shape()).isEqualTo(Shape.of(1, 2, 5));
    assertThat(tensor.toFloatArray()).isEqualTo(samples);
  }

  @Test
  void whatIsNoImageIsRefusedWithTheWayToMakeItOne() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Images.toImage(Tensor.zeros(UINT8, 3, 8, 8)))
        .withMessageContainingAll("Images.toImage: uint8[3, 8, 8]", "permuteDims(1, 2, 0)");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Images.toImage(Tensor.zeros(FLOAT32, 8, 8)))
        .withMessageContainingAll("astype(UINT8)", "heatMap");
    for (Shape shape : List.of(Shape.of(0, 8), Shape.of(1 << 16, 1 << 16))) {
      Tensor pixels = Tensor.zeros(UINT8).broadcastTo(shape);
      assertThatIllegalArgumentException().isThrownBy(() -> Images.toImage(pixels));
      assertThatIllegalArgumentException().isThrownBy(() -> Images.heatMap(pixels));
    }
  }

  @Test
  void aLackOfMemoryOnEitherSideIsTheUsualException() {
    Tensor huge = Tensor.zeros(UINT8).broadcastTo(40_000, 40_000);
    BufferedImage image = new BufferedImage(100, 100, BufferedImage.TYPE_INT_RGB);

    assertThatThrownBy(() -> Images.toImage(huge)).isInstanceOf(TensorOutOfMemoryException.class);
    try (TensorScope small = TensorScope.open("small", 20_000)) {
      assertThatThrownBy(() -> Images.toTensor(image))
          .isInstanceOf(TensorOutOfMemoryException.class)
          .hasMessageStartingWith("Images.toTensor: cannot allocate");
    }
  }

  private static int[] heat(double... row) {
    BufferedImage map = Images.heatMap(Tensor.of(new double[][] {row}));
    return map.getRGB(0, 0, row.length, 1, null, 0, row.length);
  }

  @Test
  void aHeatMapSpansTheFiniteElements() {
    int cold = 0xff440154;
    int middle = 0xff21918c;
    int hot = 0xfffde725;

    assertThat(heat(-1e308, 0, 1e308)).containsExactly(cold, middle, hot);
    assertThat(heat(-1 / 0.0, 2, Double.NaN, 4, 1 / 0.0)).containsExactly(cold, cold, 0, hot, hot);
    assertThat(Images.heatMap(Tensor.eye(FLOAT32, 2)).getColorModel().hasAlpha()).isFalse();
    assertThat(heat(7, 7)).containsExactly(cold, cold);
    assertThat(heat(Double.NaN, 1 / 0.0)).containsExactly(0, hot);
  }

  @Test
  void aNotebookShowsPixelsAndLargeMatricesAsPicturesOfAHandySize() {
    BufferedImage small = (BufferedImage) Preview.of(Tensor.eye(FLOAT32, 32));
    BufferedImage large = (BufferedImage) Preview.of(Tensor.ones(UINT8).broadcastTo(3000, 4000, 3));

    assertThat(List.of(small.getWidth(), small.getRGB(7, 7))).containsExactly(256, 0xfffde725);
    assertThat(List.of(large.getWidth(), large.getRGB(0, 0))).containsExactly(1000, 0xff010101);
    assertThat(Preview.of(Tensor.eye(FLOAT32, 2))).isEqualTo(Tensor.eye(FLOAT32, 2).toString());
  }
}
