package io.tensorscope.samples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.tensorscope.Shape;
import io.tensorscope.Tensor;
import io.tensorscope.TensorScope;
import java.awt.image.BufferedImage;
import org.junit.jupiter.api.Test;

class ClassifyTest {
  @Test
  void theMiddleOfAPhotoIsKeptUprightAndNormalised() {
    // Red above and blue below, between green margins that the crop leaves out.
    BufferedImage photo = new BufferedImage(900, 500, BufferedImage.TYPE_3BYTE_BGR);
    for (int at = 0; at < 900 * 500; at++) {
      int x = at % 900;
      int y = at / 900;
      photo.setRGB(x, y, x < 200 || x >= 700 ? 0x00ff00 : y < 250 ? 0xff0000 : 0x0000ff);
    }
    try (TensorScope scope = TensorScope.open()) {
      Tensor pixels = Classify.prepare(new Photo(photo).upright());
      assertThat(pixels.shape()).isEqualTo(Shape.of(1, 3, 224, 224));
      assertThat(pixels.slice("0, :, 0, -1").toDoubleArray())
          .containsExactly(new double[] {2.2489, -2.0357, -1.8044}, within(1e-4));
      assertThat(pixels.slice("0, :, -1, 0").toDoubleArray())
          .containsExactly(new double[] {-2.1179, -2.0357, 2.64}, within(1e-4));
    }
  }
}
