package io.tensorscope.models;

import io.tensorscope.Shape;
import io.tensorscope.Tensor;
import io.tensorscope.TensorOutOfMemoryException;
import io.tensorscope.TensorScope;
import io.tensorscope.onnx.OnnxModel;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;

/** The service that docs/models.md shows. */
final class Classifier implements AutoCloseable {
  private static final long REQUEST_LIMIT = 64L << 20;
  private final OnnxModel model;

  Classifier(Path file) throws IOException {
    model = OnnxModel.load(file);
  }

  /** The class of each image, or nothing if there are too many. Any thread may call this. */
  Optional<long[]> classify(float[] pixels, int images) {
    try (TensorScope request = TensorScope.open("request", REQUEST_LIMIT)) {
      Tensor batch = Tensor.of(pixels, images, 3, 224, 224);
      Tensor logits = model.run(Map.of("pixels", batch)).get("logits");
      return Optional.of(logits.argmax(1).toLongArray());
    } catch (TensorOutOfMemoryException tooLarge) {
      return Optional.empty(); // All is freed, and other requests go on.
    }
  }

  /** Whether a batch would fit, without running it. */
  boolean fits(int images) {
    Shape shape = Shape.of(images, 3, 224, 224);
    // A tensor is charged whole pages, and a header.
    long input = shape.size() * Float.BYTES + 8192;
    return input + model.requiredBytes(Map.of("pixels", shape)) <= REQUEST_LIMIT;
  }

  @Override
  public void close() {
    model.close();
  }
}
