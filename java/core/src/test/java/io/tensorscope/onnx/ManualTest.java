package io.tensorscope.onnx;

import static io.tensorscope.DType.FLOAT32;
import static io.tensorscope.onnx.OnnxModelTest.load;
import static org.assertj.core.api.Assertions.assertThat;

import io.tensorscope.NoLeaks;
import io.tensorscope.Shape;
import io.tensorscope.Tensor;
import io.tensorscope.TensorScope;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** The examples of docs/models.md. */
@ExtendWith(NoLeaks.class)
class ManualTest {
  @Test
  void runningOnce() throws Exception {
    var file = OnnxModelTest.path("defaulted");
    try (OnnxModel model = OnnxModel.load(file);
        TensorScope scope = TensorScope.open()) {
      System.out.println(model.inputs()); // [x: float32[2]]
      Tensor x = Tensor.of(new float[] {1, 10});
      float[] y = model.run(Map.of("x", x)).get("y").toFloatArray();
      assertThat(y).containsExactly(2, 30);
    }
  }

  @Test
  void decoding() throws Exception {
    try (OnnxModel model = load("decoder")) {
      RunOptions options = RunOptions.defaults().giveUpInputs("past");
      Tensor cache = Tensor.zeros(FLOAT32, 1, 2, 0, 64);
      for (int position = 0; position < 100; position++) {
        try (TensorScope step = TensorScope.open()) {
          Map<String, Tensor> outputs = model.run(inputsFor(position, cache), options);
          cache = outputs.get("present").moveToParent(); // The run has closed the old one.
        }
      }
      assertThat(cache.getFloat(0, 1, 99, 63)).isEqualTo(99);
    }
  }

  private static Map<String, Tensor> inputsFor(int position, Tensor cache) {
    Tensor token = Tensor.full(FLOAT32, Shape.of(1, 2, 1, 64), position);
    return Map.of("past", cache, "token", token, "use_cache", Tensor.scalar(true));
  }

  @Test
  void stringsAndMaps() throws Exception {
    try (OnnxModel model = load("labels")) {
      Map<String, OnnxValue> outputs =
          model.runValues(
              Map.of(
                  "city", OnnxValue.of(List.of("Oslo", "Lima"), 2, 1),
                  "scores", OnnxValue.of(Tensor.of(new float[] {0, 1, 1, 0}, 2, 2))));
      Map<?, ?> firstRow = outputs.get("odds").asSequence().get(0).asMap(); // {no=0.0, yes=1.0}
      assertThat(firstRow).hasToString("{no=0.0, yes=1.0}");
    }
  }

  @Test
  void profiling() throws Exception {
    Map<String, Tensor> inputs = Map.of("x", Tensor.ones(FLOAT32, 2));
    try (OnnxModel model = load("defaulted")) {
      List<NodeProfile> nodes = new ArrayList<>();
      model.run(inputs, RunOptions.defaults().onProfile(nodes::addAll));
      nodes.sort(Comparator.comparing(NodeProfile::time).reversed());
      assertThat(nodes).extracting(NodeProfile::operator).contains("Mul");
    }
  }
}
