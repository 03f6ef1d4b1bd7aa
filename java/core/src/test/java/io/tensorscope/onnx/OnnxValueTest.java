package io.tensorscope.onnx;

import static io.tensorscope.onnx.OnnxModelTest.load;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.tensorscope.NoLeaks;
import io.tensorscope.Shape;
import io.tensorscope.Tensor;
import io.tensorscope.TensorScope;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(NoLeaks.class)
class OnnxValueTest {
  private static Tensor scores() {
    return Tensor.of(new float[] {0.25f, 0.75f, 1, 0, 0, 1}, 3, 2);
  }

  private static Map<String, OnnxValue> containers() {
    OnnxValue item = OnnxValue.of(Tensor.of(new float[] {1, 2}));
    return new HashMap<>(
        Map.of(
            "items", new OnnxValue.Sequence(List.of(item)),
            "features", new OnnxValue.Mapping(Map.of("b", 5, "unknown", 0.5))));
  }

  @Test
  void stringsAndMapsGoInAndOut() throws Exception {
    List<String> cities = List.of("Lima", "", "Zürich\0😀".repeat(500));
    try (OnnxModel model = load("labels")) {
      assertThat(model.outputs())
          .hasToString(
              "[code: int64[?, 1], echo: string[?, 1], odds: a sequence of maps to float32]");
      Map<String, OnnxValue> outputs =
          model.runValues(
              Map.of("city", OnnxValue.of(cities, 3, 1), "scores", OnnxValue.of(scores())));
      assertThat(outputs.get("code").asTensor().toLongArray()).containsExactly(2, -1, -1);
      assertThat(outputs.get("echo")).isEqualTo(OnnxValue.of(cities, 3, 1));
      assertThat(outputs.get("odds").asSequence()).hasSize(3);
      assertThat(outputs.get("odds").asSequence().get(0).asMap())
          .isEqualTo(Map.of("no", 0.25f, "yes", 0.75f));
    }
  }

  @Test
  void mapsThatComeOutAreForecast() throws Exception {
    RunOptions odds = RunOptions.defaults().outputs("odds");
    Map<String, OnnxValue> inputs = Map.of("scores", OnnxValue.of(scores()));
    try (OnnxModel model = load("labels")) {
      long required = model.requiredBytes(Map.of("scores", Shape.of(3, 2)), odds);
      try (TensorScope exact = TensorScope.open("exact", required)) {
        assertThat(model.runValues(inputs, odds).get("odds").asSequence()).hasSize(3);
        assertThat(exact.usedBytes()).isZero();
      }
      assertThatIllegalStateException()
          .isThrownBy(
              () -> model.requiredBytes(Map.of("scores", Shape.of(3, 2), "city", Shape.of(3, 1))))
          .withMessageEndingWith("depend on the data in input \"city\", which is string[?, 1]");
      assertThatIllegalArgumentException()
          .isThrownBy(() -> model.run(Map.of("scores", scores())))
          .withMessageEndingWith("is missing from [scores]; runValues takes it as an OnnxValue");
      assertThatIllegalArgumentException()
          .isThrownBy(() -> model.run(Map.of("scores", scores()), odds))
          .withMessageContaining("output \"odds\" is no tensor of numbers; call runValues");
    }
  }

  @Test
  void sequencesMapsAndOptionalsGoInAndOut() throws Exception {
    try (OnnxModel model = load("containers")) {
      Map<String, OnnxValue> inputs = containers();
      Map<String, OnnxValue> outputs = model.runValues(inputs);
      assertThat(outputs.get("vector").asTensor().toFloatArray()).containsExactly(0, 5);
      assertThat(outputs.get("has").asTensor().getBoolean()).isFalse();
      assertThat(outputs.get("same")).isEqualTo(new OnnxValue.Nothing());
      List<OnnxValue> longer = outputs.get("longer").asSequence();
      longer.get(0).asTensor().fill(0);
      assertThat(longer.get(1).asTensor().toFloatArray()).containsExactly(1, 2);
      assertThat(inputs.get("items").asSequence().get(0).asTensor().toFloatArray())
          .containsExactly(1, 2);
      inputs.put("features", new OnnxValue.Mapping(Map.of()));
      assertThat(model.runValues(inputs).get("vector").asTensor().toFloatArray()).containsOnly(0);
      inputs.put("extra", OnnxValue.of(Tensor.of(new float[] {3})));
      assertThat(model.runValues(inputs).get("same").asTensor().toFloatArray()).containsExactly(3);
    }
  }

  @Test
  void valuesOfTheWrongKindAreNamed() throws Exception {
    OnnxValue words = OnnxValue.of(List.of("a"));
    OnnxValue nested = new OnnxValue.Sequence(List.of(new OnnxValue.Nothing()));
    try (OnnxModel model = load("containers")) {
      for (List<Object> row :
          List.<List<Object>>of(
              List.of("items", words, "must be a sequence of float32, not string[1]"),
              List.of(
                  "items", new OnnxValue.Sequence(List.of(words)), "not a sequence of string[1]"),
              List.of("items", nested, "holds more than tensors"),
              List.of(
                  "features",
                  new OnnxValue.Mapping(Map.of("a", 1, 2, 1)),
                  "keys are not all numbers or all strings"),
              List.of(
                  "features", new OnnxValue.Mapping(Map.of("a", "b")), "must be a map to float32"),
              List.of("extra", words, "must be float32[?], not string[1]"))) {
        Map<String, OnnxValue> inputs = containers();
        inputs.put((String) row.get(0), (OnnxValue) row.get(1));
        assertThatIllegalArgumentException()
            .isThrownBy(() -> model.runValues(inputs))
            .withMessageContaining("input \"" + row.get(0))
            .withMessageContaining((String) row.get(2));
      }
    }
    assertThatIllegalStateException()
        .isThrownBy(words::asTensor)
        .withMessage("asTensor: the value is Strings, not Numbers");
    assertThatIllegalArgumentException().isThrownBy(() -> OnnxValue.of(List.of("a"), 2, 1));
  }
}
