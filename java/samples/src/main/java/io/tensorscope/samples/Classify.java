package io.tensorscope.samples;

import static io.tensorscope.DType.FLOAT32;

import io.tensorscope.Index;
import io.tensorscope.Tensor;
import io.tensorscope.TensorScope;
import io.tensorscope.TopK;
import io.tensorscope.nn.Nn;
import io.tensorscope.nn.ResizeOptions;
import io.tensorscope.onnx.OnnxModel;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;

/** Names what is in a photo, with ResNet-50. */
public final class Classify {
  /** Enough for a photo of 60 million pixels. */
  private static final long REQUEST_LIMIT = 512L << 20;

  // How the model expects a photo to be sized, cropped and normalised.
  private static final int SHRUNK_SIDE = 235;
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
    Photo photo = args.length == 2 ? Photo.read(Path.of(args[1])) : new Photo(ClockPicture.draw());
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
  static List<Guess> topFive(OnnxModel model, Photo photo) {
    try (TensorScope request = TensorScope.open("request", REQUEST_LIMIT)) {
      Tensor pixels = TensorScope.compute(() -> prepare(photo.upright()));
      Tensor logits = model.run(Map.of("pixels", pixels)).get("logits");
      TopK best = Nn.softmax(logits, 1).topK(5);
      int[] indices = best.indices().toIntArray();
      float[] probabilities = best.values().toFloatArray();
      return IntStream.range(0, 5).mapToObj(i -> new Guess(indices[i], probabilities[i])).toList();
    }
  }

  /**
   * The middle of {@code [height, width, 3]} bytes as the model's input: {@code [1, 3, 224, 224]}.
   */
  static Tensor prepare(Tensor photo) {
    long height = photo.shape().get(0);
    long width = photo.shape().get(1);
    long shorter = Math.min(height, width);
    int rows = Math.toIntExact(SHRUNK_SIDE * height / shorter);
    int columns = Math.toIntExact(SHRUNK_SIDE * width / shorter);
    // Moving the channels first copies nothing, and the photo is shrunk while it is still bytes.
    Tensor batch = photo.permuteDims(2, 0, 1).expandDims(0);
    return Nn.resize(batch, ResizeOptions.bicubic().antialias(), rows, columns)
        .slice(Index.ellipsis(), middleOf(rows), middleOf(columns))
        .astype(FLOAT32)
        .divide(255)
        .subtract(Tensor.of(MEAN, 3, 1, 1))
        .divide(Tensor.of(DEVIATION, 3, 1, 1));
  }

  private static Index middleOf(int length) {
    long start = (long) Math.rint((length - SIDE) / 2.0);
    return Index.range(start, start + SIDE);
  }
}
