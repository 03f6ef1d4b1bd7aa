package io.tensorscope.models;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.tensorscope.Tensor;
import io.tensorscope.TensorMemory;
import io.tensorscope.TensorOutOfMemoryException;
import io.tensorscope.TensorScope;
import io.tensorscope.onnx.OnnxModel;
import java.io.IOException;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** At any limit, a run gives the right answer or throws on its caller's thread. */
class LimitsTest {
  /** On an emulated processor, one run takes as long as hundreds do on a real one. */
  private static final int STEPS = Boolean.getBoolean("tensorscope.test.emulated") ? 8 : 100;

  @ParameterizedTest
  @CsvSource({"minilm, 1e-4, padded, alone0", "resnet50, 1e-3, two, one"})
  void everyLimitOnARunIsSafe(String name, double tolerance, String largeCase, String smallCase)
      throws IOException {
    try (OnnxModel model = Case.load(name);
        TensorScope data = TensorScope.open("data")) {
      Case large = Case.read(model, name, largeCase);
      Case small = Case.read(model, name, smallCase);
      long required = model.requiredBytes(large.shapes());
      long smallRequired = model.requiredBytes(small.shapes());
      Set<String> refusals = new HashSet<>();
      int answers = 0;
      int recoveries = 0;
      for (int step = 0; step <= STEPS; step++) {
        // The steps are finest where the limit is lowest, since the first nodes need the least.
        long limit = required * step * step / (STEPS * STEPS);
        try (TensorScope scope = TensorScope.create("limited", limit);
            TensorScope judging = TensorScope.open("judging")) {
          try {
            Map<String, Tensor> outputs = scope.callInside(() -> model.run(large.inputs()));
            assertThat(large.error(outputs)).isLessThan(tolerance);
            answers++;
          } catch (TensorOutOfMemoryException refusal) {
            assertThat(refusal.limitBytes()).isEqualTo(limit);
            assertThat(scope.usedBytes()).isZero();
            boolean isNew = refusals.add(refusal.getMessage().lines().findFirst().orElseThrow());
            if (limit >= smallRequired && (isNew || recoveries == 0)) {
              Map<String, Tensor> outputs = scope.callInside(() -> model.run(small.inputs()));
              assertThat(small.error(outputs)).isLessThan(tolerance);
              recoveries++;
            }
          }
        }
      }
      System.out.printf(
          "%s: %d answers, %d kinds of refusal, %d recoveries%n",
          name, answers, refusals.size(), recoveries);
      assertThat(answers).isPositive();
      assertThat(recoveries).isPositive();
      assertThat(refusals).filteredOn(it -> it.contains(" in node ")).hasSizeGreaterThan(2);
    }
  }

  @ParameterizedTest
  @CsvSource({"minilm", "minilm-quantized", "resnet50"})
  void loadingNeedsLittleMoreThanTheWeights(String name) throws IOException {
    long limit = TensorMemory.limitBytes();
    long before = TensorMemory.usedBytes();
    long weights;
    try (OnnxModel model = Case.load(name)) {
      weights = model.usedBytes();
    }
    try {
      for (int tenths = 0; tenths < 10; tenths++) {
        TensorMemory.setLimitBytes(before + weights * tenths / 10);
        assertThatExceptionOfType(TensorOutOfMemoryException.class)
            .isThrownBy(() -> Case.load(name));
        assertThat(TensorMemory.usedBytes()).isEqualTo(before);
      }
      TensorMemory.setLimitBytes(before + weights * 5 / 4);
      Case.load(name).close();
    } finally {
      TensorMemory.setLimitBytes(limit);
    }
  }

  @Test
  void theServiceInTheManualTurnsAwayWhatIsTooLarge() throws IOException {
    try (Classifier classifier = new Classifier(Case.FOLDER.resolve("resnet50.onnx"))) {
      assertThat(classifier.classify(new float[3 * 224 * 224], 1)).get().isNotNull();
      assertThat(classifier.classify(new float[32 * 3 * 224 * 224], 32)).isEmpty();
      assertThat(classifier.fits(1)).isTrue();
      assertThat(classifier.fits(32)).isFalse();
    }
  }
}
