package io.tensorscope.onnx;

import static io.tensorscope.DType.FLOAT32;
import static io.tensorscope.onnx.OnnxModelTest.load;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.tuple;

import io.tensorscope.NoLeaks;
import io.tensorscope.ScopeOptions;
import io.tensorscope.Shape;
import io.tensorscope.Tensor;
import io.tensorscope.TensorOutOfMemoryException;
import io.tensorscope.TensorScope;
import io.tensorscope.TensorTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(NoLeaks.class)
class RunOptionsTest {
  private static final RunOptions DECODING = RunOptions.defaults().giveUpInputs("past");

  private static Map<String, Tensor> step(Tensor past, int token) {
    Tensor values = Tensor.full(FLOAT32, Shape.of(1, 2, 1, 64), token);
    return Map.of("past", past, "token", values, "use_cache", Tensor.scalar(true));
  }

  private static Map<String, Tensor> lopsidedInputs() {
    return Map.of("x", Tensor.ones(FLOAT32, 3), "size", Tensor.of(new long[] {2 << 20}));
  }

  @Test
  void onlyWhatIsAskedForIsComputed() throws Exception {
    RunOptions small = RunOptions.defaults().outputs("small");
    try (OnnxModel model = load("lopsided");
        TensorScope scope = TensorScope.open("request", 1 << 20)) {
      Map<String, Tensor> inputs = lopsidedInputs();
      assertThatExceptionOfType(TensorOutOfMemoryException.class)
          .isThrownBy(() -> model.run(inputs));
      assertThat(model.run(inputs, small)).containsOnlyKeys("small");
      assertThat(model.run(Map.of("x", inputs.get("x")), small).get("small").getFloat())
          .isEqualTo(-3);
      assertThat(model.requiredBytes(Map.of("x", Shape.of(3)), small)).isLessThan(16 << 10);
      assertThatIllegalArgumentException()
          .isThrownBy(() -> model.run(Map.of("size", inputs.get("size")), small))
          .withMessageEndingWith("input \"x\", which must be float32[?], is missing");
      assertThatIllegalArgumentException()
          .isThrownBy(() -> model.run(inputs, small.outputs("smal")))
          .withMessageContaining("no outputs [smal]; it gives [small: float32[], large");
    }
  }

  @Test
  void anOutputMayBeDeclaredByNameAlone() throws Exception {
    try (OnnxModel model = load("lopsided")) {
      TensorSpec hidden = model.outputs().get(2);
      assertThat(hidden.kind()).isEqualTo(TensorSpec.Kind.UNSTATED);
      assertThatIllegalStateException().isThrownBy(hidden::dtype);
      assertThat(model.run(lopsidedInputs()).get("hidden").toFloatArray())
          .containsExactly(-1, -1, -1);
    }
  }

  @Test
  void requiredBytesTakesTheValuesOfSmallInputs() throws Exception {
    try (OnnxModel model = load("lopsided")) {
      Map<String, Tensor> inputs = lopsidedInputs();
      assertThatIllegalStateException()
          .isThrownBy(() -> model.requiredBytes(Map.of("x", Shape.of(3), "size", Shape.of(1))));
      RunOptions profiled = RunOptions.defaults().onProfile(nodes -> {});
      for (RunOptions options : List.of(RunOptions.defaults(), profiled)) {
        Map<String, Tensor> values = Map.of("size", inputs.get("size"));
        long required = model.requiredBytes(Map.of("x", Shape.of(3)), values, options);
        try (TensorScope exact = TensorScope.open("exact", required)) {
          assertThat(model.run(inputs, options).get("large").size()).isEqualTo(2 << 20);
          assertThat(exact.peakBytes()).isGreaterThan(required - 256);
        }
      }
    }
  }

  @Test
  void anInitializerThatIsListedAsAnInputCanBeOverridden() throws Exception {
    Tensor x = Tensor.of(new float[] {1, 10});
    LoadOptions freezing = LoadOptions.defaults().freezeInitializers();
    try (OnnxModel model = load("defaulted");
        OnnxModel frozen = OnnxModel.load(OnnxModelTest.path("defaulted"), freezing)) {
      assertThat(model.inputNames()).containsExactly("x");
      assertThat(model.overridableInputs()).hasToString("[scale: float32[2]]");
      assertThat(model.run(Map.of("x", x, "scale", x)).get("y").toFloatArray())
          .containsExactly(1, 100);
      assertThat(model.run(Map.of("x", x)).get("y").toFloatArray()).containsExactly(2, 30);
      assertThat(frozen.run(Map.of("x", x)).get("y").toFloatArray()).containsExactly(2, 30);
      assertThatIllegalArgumentException()
          .isThrownBy(() -> frozen.run(Map.of("x", x, "scale", x)))
          .withMessageContaining("no inputs [scale]");
    }
  }

  @Test
  void aCacheThatIsGivenUpGrowsInPlace() throws Exception {
    int tokens = 500;
    List<NodeProfile> nodes = new ArrayList<>();
    RunOptions profiled = DECODING.onProfile(nodes::addAll);
    try (OnnxModel model = load("decoder");
        TensorScope decoding = TensorScope.open()) {
      Tensor cache = Tensor.zeros(FLOAT32, 1, 2, 0, 64);
      for (int token = 0; token < tokens; token++) {
        Map<String, Tensor> inputs = step(cache, token);
        Map<String, Shape> shapes = Map.of("past", cache.shape(), "token", Shape.of(1, 2, 1, 64));
        long required =
            model.requiredBytes(shapes, Map.of("use_cache", inputs.get("use_cache")), profiled);
        try (TensorScope exact = TensorScope.open("step", required)) {
          cache = model.run(inputs, profiled).get("present").moveToParent();
        }
        assertThat(inputs.get("past").isClosed()).isTrue();
      }
      // Its room grows by half, so it moves four times between the sizes of 100 tokens and 500.
      assertThat(nodes)
          .filteredOn(it -> it.operator().equals("Concat") && it.peakBytes() > 150 * 512)
          .hasSizeBetween(3, 5);
      Tensor expected = Tensor.arange(tokens).astype(FLOAT32).reshape(1, 1, tokens, 1);
      assertThat(cache.toFloatArray())
          .isEqualTo(expected.broadcastTo(cache.shape()).toFloatArray());
    }
  }

  @Test
  void aCacheThatIsCutShortDoesNotKeepItsRoom() throws Exception {
    try (OnnxModel model = load("decoder");
        TensorScope decoding = TensorScope.open()) {
      Tensor cut =
          TensorScope.compute(() -> Tensor.ones(FLOAT32, 1, 2, 4000, 64).slice(":, :, :10"));
      Map<String, Tensor> inputs = step(cut, 7);
      long required = model.requiredBytes(Map.of(), inputs, DECODING);
      try (TensorScope exact = TensorScope.open("step", required)) {
        assertThat(model.run(inputs, DECODING).get("present").getFloat(0, 1, 10, 0)).isEqualTo(7);
        assertThat(exact.peakBytes()).isLessThanOrEqualTo(required);
      }
    }
  }

  @Test
  void aCacheWithAnotherViewIsNotWrittenTo() throws Exception {
    try (OnnxModel model = load("decoder")) {
      Tensor whole = Tensor.ones(FLOAT32, 1, 2, 8, 64);
      Tensor present = model.run(step(whole.slice(":, :, :4"), 7), DECODING).get("present");
      assertThat(present.getFloat(0, 1, 4, 0)).isEqualTo(7);
      assertThat(whole.toFloatArray()).containsOnly(1);
    }
  }

  @Test
  void aRunThatFailsLeavesWhatWasGivenUp() throws Exception {
    RunOptions failing =
        DECODING.onProfile(
            nodes -> {
              throw new IllegalStateException("no");
            });
    try (OnnxModel model = load("decoder")) {
      Tensor cache = model.run(step(Tensor.ones(FLOAT32, 1, 2, 8, 64), 1), DECODING).get("present");
      Map<String, Tensor> inputs = step(cache, 7);
      try (TensorScope scope = TensorScope.open()) {
        assertThatIllegalStateException().isThrownBy(() -> model.run(inputs, failing));
        assertThat(scope.usedBytes()).isZero();
      }
      assertThat(cache.toFloatArray()).hasSize(2 * 9 * 64).containsOnly(1);
    }
  }

  @Test
  void aProfileHasEachNodeThatRan() throws Exception {
    List<NodeProfile> nodes = new ArrayList<>();
    try (OnnxModel model = load("lopsided")) {
      model.run(lopsidedInputs(), RunOptions.defaults().onProfile(nodes::addAll));
    }
    assertThat(nodes.subList(0, 3))
        .extracting(NodeProfile::name, NodeProfile::operator, NodeProfile::calls)
        .containsExactly(
            tuple("hidden", "Neg", 1L),
            tuple("small", "ReduceSum", 1L),
            tuple("large", "ConstantOfShape", 1L));
    assertThat(nodes.get(1).peakBytes()).isLessThan(16 << 10);
    assertThat(nodes.get(2).peakBytes()).isBetween(8L << 20, 9L << 20);
    assertThat(nodes.get(2).time()).isPositive();
  }

  @Test
  void aSeedMakesRandomNumbersRepeat() throws Exception {
    Map<String, Tensor> inputs = Map.of("x", Tensor.zeros(FLOAT32, 16));
    RunOptions seeded = RunOptions.defaults().seed(1);
    try (OnnxModel model = load("noise")) {
      assertThat(model.run(inputs, seeded).get("y").toFloatArray())
          .isEqualTo(model.run(inputs, seeded).get("y").toFloatArray())
          .isNotEqualTo(model.run(inputs, seeded.seed(2)).get("y").toFloatArray());
      assertThat(model.run(inputs).get("y").toFloatArray())
          .isNotEqualTo(model.run(inputs).get("y").toFloatArray());
    }
  }

  @Test
  void anEndlessLoopEnds() throws Exception {
    Map<String, Tensor> inputs = Map.of("x", Tensor.zeros(FLOAT32, 1));
    RunOptions few = RunOptions.defaults().maxLoopPasses(1000);
    try (OnnxModel model = load("endless")) {
      assertThatIllegalStateException()
          .isThrownBy(() -> model.run(inputs, few))
          .withMessageContaining("node \"y\" (Loop): the model's loops have made 1000 passes");
      try (TensorScope timed =
          TensorScope.open(ScopeOptions.named("timed").timeout(Duration.ofMillis(50)))) {
        assertThatExceptionOfType(TensorTimeoutException.class)
            .isThrownBy(() -> model.run(inputs, few.maxLoopPasses(Long.MAX_VALUE)));
        assertThat(timed.usedBytes()).isZero();
      }
    }
  }
}
