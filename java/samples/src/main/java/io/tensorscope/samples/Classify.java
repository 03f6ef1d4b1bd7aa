package io.tensorscope.samples;

import static io.tensorscope.DType.FLOAT32;
import static io.tensorscope.DType.UINT8;

import io.tensorscope.Tensor;
import io.tensorscope.TensorScope;
import io.tensorscope.TopK;
import io.tensorscope.nn.Nn;
import io.tensorscope.nn.ResizeOptions;
import io.tensorscope.onnx.OnnxModel;
import java.awt.image.BufferedImage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import javax.imageio.ImageIO;

/** Names what is in a photo, with ResNet-50. */
public final class Classify {
  /** Enough for a photo of 60 million pixels. */
  private static final long REQUEST_LIMIT = 512L << 20;

  // How the model expects a photo to be cropped, sized and normalised.
  private static final double CROP = 0.95;
  private static final int SIDE = 224;
  private static final float[] MEAN = {0.485f, 0.456f, 0.406f};
  private static final float[] DEVIATION = {0.229f, 0.224f, 0.225f};

  /** One of ImageNet's 1,000 classes, and how likely it is. */
  record Guess(int index, float probability) {}

  private Classify() {}

  /** Takes the folder that holds the model and its labels, and a photo, or else draws a clock. */
  public static void main(String[] args) throws IOException {
    if (args.length != 1 && args.length != 2) {
      System.err.println("usage: ./dev classify [photo]");
      System.exit(2);
    }
    BufferedImage photo = args.length == 2 ? read(Path.of(args[1])) : ClockPicture.draw();
    List<String> labels = Files.readAllLines(Path.of(args[0], "imagenet-labels.txt"));

    // Load a model once. It serves any number of requests, on any threads.
    try (OnnxModel model = OnnxModel.load(Path.of(args[0], "resnet50.onnx"))) {
      System.out.println(args.length == 2 ? args[1] : "No photo was given, so here is a drawing:");
      for (Guess guess : topFive(model, photo)) {
        System.out.printf(
            Locale.ROOT, "%6.1f%%  %s%n", 100 * guess.probability(), labels.get(guess.index()));
      }
    }
  }

  /** Answers one request inside a scope, which caps its memory and frees it however it ends. */
  static List<Guess> topFive(OnnxModel model, BufferedImage photo) {
    try (TensorScope request = TensorScope.open("request", REQUEST_LIMIT)) {
      Tensor pixels = TensorScope.compute(() -> prepare(photo));
      Tensor logits = model.run(Map.of("pixels", pixels)).get("logits");
      TopK best = Nn.softmax(logits, 1).topK(5);
      int[] indices = best.indices().toIntArray();
      float[] probabilities = best.values().toFloatArray();
      return IntStream.range(0, 5).mapToObj(i -> new Guess(indices[i], probabilities[i])).toList();
    }
  }

  /** The middle of a photo as the model's input: {@code [1, 3, 224, 224]}. */
  static Tensor prepare(BufferedImage photo) {
    int side = (int) Math.ceil(CROP * Math.min(photo.getWidth(), photo.getHeight()));
    int left = (photo.getWidth() - side) / 2;
    int top = (photo.getHeight() - side) / 2;
    byte[] rgb = new byte[Math.multiplyExact(side * side, 3)];
    int at = 0;
    for (int row = top; row < top + side; row++) {
      for (int pixel : photo.getRGB(left, row, side, 1, null, 0, side)) {
        rgb[at++] = (byte) (pixel >> 16);
        rgb[at++] = (byte) (pixel >> 8);
        rgb[at++] = (byte) pixel;
      }
    }
    // Moving the channels first copies nothing, and the photo is shrunk while it is still bytes.
    Tensor square = Tensor.of(rgb, UINT8, 1, side, side, 3).permuteDims(0, 3, 1, 2);
    Tensor small = Nn.resize(square, ResizeOptions.bicubic().antialias(), SIDE, SIDE);
    return small
        .astype(FLOAT32)
        .divide(255)
        .subtract(Tensor.of(MEAN, 3, 1, 1))
        .divide(Tensor.of(DEVIATION, 3, 1, 1));
  }

  private static BufferedImage read(Path file) throws IOException {
    BufferedImage photo = Files.isRegularFile(file) ? ImageIO.read(file.toFile()) : null;
    if (photo == null) {
      throw new IOException(file + " is not a JPEG, PNG, GIF, BMP or TIFF file");
    }
    return photo;
  }
}
