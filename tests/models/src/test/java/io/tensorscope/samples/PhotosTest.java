package io.tensorscope.samples;

import static org.assertj.core.api.Assertions.assertThat;

import io.tensorscope.Tensor;
import io.tensorscope.TensorScope;
import io.tensorscope.interop.Images;
import io.tensorscope.io.Npz;
import io.tensorscope.onnx.OnnxModel;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Image files and the {@link Classify} sample, against Pillow and PyTorch in photos.py. */
@Tag("python")
class PhotosTest {
  @TempDir static Path folder;

  /** Checks a file against what Python made of it. */
  private interface Check {
    void run(Path file, Tensor expected) throws IOException;
  }

  @BeforeAll
  static void writeFiles() throws Exception {
    ImageIO.write(ClockPicture.draw(), "png", folder.resolve("clock.png").toFile());
    python("write");
  }

  private static void python(String command) throws Exception {
    String python = System.getProperty("tensorscope.test.python");
    Process process =
        new ProcessBuilder(python, "-B", "photos.py", command, folder.toString())
            .redirectErrorStream(true)
            .start();
    String output = new String(process.getInputStream().readAllBytes());
    assertThat(process.waitFor()).as(output).isZero();
  }

  private static void checkEach(String answers, int count, Check check) throws IOException {
    try (TensorScope scope = TensorScope.open()) {
      Map<String, Tensor> expected = Npz.read(folder.resolve(answers));
      assertThat(expected).hasSize(count);
      for (String name : expected.keySet()) {
        check.run(folder.resolve(name), expected.get(name));
      }
    }
  }

  private static void assertSame(Path file, Tensor actual, Tensor expected) {
    assertThat(actual.dtype() + "" + actual.shape())
        .as("%s", file)
        .isEqualTo(expected.dtype() + "" + expected.shape());
    assertThat(actual.toDoubleArray()).as("%s", file).isEqualTo(expected.toDoubleArray());
  }

  @Test
  void weReadPillowsFilesAsItDoesAndItReadsOursBack() throws Exception {
    checkEach(
        "pixels.npz",
        17,
        (file, expected) -> {
          Tensor pixels = Images.toTensor(ImageIO.read(file.toFile()));
          assertSame(file, pixels, expected);
          ImageIO.write(Images.toImage(pixels), "png", Path.of(file + ".back").toFile());
        });
    python("read-back");
  }

  @Test
  void anyFileGivesPillowsRgb() throws IOException {
    checkEach(
        "rgb.npz",
        18,
        (file, expected) ->
            assertSame(file, Images.toRgbTensor(ImageIO.read(file.toFile())), expected));
  }

  @Test
  void theSampleTurnsAllEightOrientationsAsPillowDoes() throws IOException {
    checkEach(
        "upright.npz",
        24,
        (file, expected) -> assertSame(file, Photo.read(file).upright(), expected));
  }

  @Test
  void theSampleGivesPyTorchsLabelForGreyAndRotatedPhotos() throws IOException {
    Path models = Path.of(System.getProperty("tensorscope.test.models"));
    try (OnnxModel model = OnnxModel.load(models.resolve("resnet50.onnx"))) {
      checkEach(
          "labels.npz",
          3,
          (file, label) ->
              assertThat(Classify.topFive(model, Photo.read(file)).get(0).index())
                  .as("%s", file)
                  .isEqualTo(label.getLong()));
    }
  }

  /** Pillow rounds between the two passes of a resize, so single pixels differ. */
  @Test
  void theSamplePreparesAPhotoAsPyTorchDoesToWithinHalfAGreyLevel() throws IOException {
    checkEach(
        "inputs.npz",
        3,
        (file, expected) -> {
          Tensor error = Classify.prepare(Photo.read(file).upright()).subtract(expected).abs();
          assertThat(error.mean().getDouble()).as("%s", file).isLessThan(0.5 / 255 / 0.229);
        });
  }
}
