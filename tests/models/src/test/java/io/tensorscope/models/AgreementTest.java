package io.tensorscope.models;

import static org.assertj.core.api.Assertions.assertThat;

import io.tensorscope.Tensor;
import io.tensorscope.TensorScope;
import io.tensorscope.onnx.OnnxModel;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Map;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each model gives ONNX Runtime's answers, in a scope of just the size that it asks for. */
class AgreementTest {
  private static final String SENTENCES = "alone0 alone1 alone2 alone3 padded";

  @ParameterizedTest
  @CsvSource({
    "minilm, 1e-4, " + SENTENCES,
    "resnet50, 1e-3, one two",
    "dinov2-small, 1e-3, one two"
  })
  void floatModelsAgree(String model, double tolerance, String cases) throws IOException {
    check(model, cases, (it, outputs) -> assertThat(it.error(outputs)).isLessThan(tolerance));
  }

  @Test
  void theQuantisedModelAgrees() throws IOException {
    check(
        "minilm-quantized",
        SENTENCES,
        (it, outputs) -> assertThat(it.cosine(outputs)).isGreaterThan(0.99));
  }

  private static void check(String name, String cases, BiConsumer<Case, Map<String, Tensor>> judge)
      throws IOException {
    try (OnnxModel model = Case.load(name);
        TensorScope data = TensorScope.open("data")) {
      long size = Files.size(Case.FOLDER.resolve(name + ".onnx"));
      System.out.printf("%s: %d bytes for a file of %d%n", name, model.usedBytes(), size);
      assertThat(model.usedBytes()).as("one copy of the weights").isLessThan(size + size / 10);
      for (String caseName : cases.split(" ")) {
        Case it = Case.read(model, name, caseName);
        long required = model.requiredBytes(it.shapes());
        try (TensorScope exact = TensorScope.create("exact", required)) {
          Map<String, Tensor> outputs = exact.callInside(() -> model.run(it.inputs()));
          System.out.printf(
              "  %s: off by %.1e, cosine %.5f, peak %d of %d bytes forecast%n",
              caseName, it.error(outputs), it.cosine(outputs), exact.peakBytes(), required);
          judge.accept(it, outputs);
          assertThat(required).isLessThanOrEqualTo(exact.peakBytes() * 5 / 4);
        }
      }
    }
  }
}
