package io.tensorscope.onnx;

import static io.tensorscope.DType.FLOAT32;
import static io.tensorscope.DType.INT64;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tensorscope.NoLeaks;
import io.tensorscope.Shape;
import io.tensorscope.Tensor;
import io.tensorscope.TensorClosedException;
import io.tensorscope.TensorInterruptedException;
import io.tensorscope.TensorMemory;
import io.tensorscope.TensorOutOfMemoryException;
import io.tensorscope.TensorScope;
import io.tensorscope.io.TensorFormatException;
import java.io.IOException;
import java.io.InputStream;
import java.net.URISyntaxException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** The models come from {@code src/test/python/make_models.py}. */
@ExtendWith(NoLeaks.class)
class OnnxModelTest {
  static Path path(String name) throws URISyntaxException {
    return Path.of(OnnxModelTest.class.getResource(name + ".onnx").toURI());
  }

  static OnnxModel load(String name) throws Exception {
    return OnnxModel.load(path(name));
  }

  private static Map<String, Tensor> inputs(float shift) {
    return Map.of("x", Tensor.ones(FLOAT32, 2, 3), "shift", Tensor.of(new float[] {shift}));
  }

  static void assertIsAffine(OnnxModel model) {
    assertThat(model.run(inputs(10)).get("y").toFloatArray())
        .containsExactly(11, 12, 13, 11, 12, 13);
  }

  @Test
  void describesItsInputsAndOutputs() throws Exception {
    try (OnnxModel model = load("affine")) {
      assertThat(model.inputNames()).containsExactly("x", "shift");
      assertThat(model.outputNames()).containsExactly("y", "w", "same");
      assertThat(model.inputs()).hasToString("[x: float32[batch, 3], shift: float32 of any shape]");
      assertThat(model.outputs().get(0)).hasToString("y: float32[?, 3]");
      TensorSpec x = model.inputs().get(0);
      assertThat(x.dtype()).isEqualTo(FLOAT32);
      assertThat(x.length(0)).isEmpty();
      assertThat(x.length(-1)).hasValue(3);
      assertThat(x.axisName(0)).hasValue("batch");
      assertThat(x.axisName(1)).isEmpty();
      assertThat(model.inputs().get(1).rank()).isEmpty();
      assertThatIllegalArgumentException().isThrownBy(() -> model.inputs().get(1).length(0));
    }
  }

  @Test
  void loadsFromStreamsAndWithExternalData() throws Exception {
    try (InputStream stream = OnnxModelTest.class.getResourceAsStream("affine.onnx");
        OnnxModel streamed = OnnxModel.load(stream);
        OnnxModel external = load("external")) {
      assertIsAffine(streamed);
      assertIsAffine(external);
    }
  }

  @Test
  void badFilesAreRefused() throws Exception {
    assertThatExceptionOfType(TensorFormatException.class)
        .isThrownBy(() -> load("unsupported"))
        .withMessageEndingWith(
            "unsupported.onnx: it uses unsupported operators: ImageDecoder, StringSplit;"
                + " and unsupported dtypes: complex64");
    assertThatExceptionOfType(NoSuchFileException.class)
        .isThrownBy(() -> OnnxModel.load(Path.of("absent.onnx")));
    IOException broken = new IOException("broken");
    InputStream failing =
        new InputStream() {
          @Override
          public int read() throws IOException {
            throw broken;
          }
        };
    assertThatThrownBy(() -> OnnxModel.load(failing)).isSameAs(broken);
  }

  @Test
  void badInputsAreNamed() throws Exception {
    try (OnnxModel model = load("affine")) {
      Tensor x = Tensor.ones(FLOAT32, 2, 3);
      Map.of(
              Map.of("shift", x),
              "input \"x\", which must be float32[batch, 3], is missing from [shift]",
              Map.of("x", x, "shift", x, "z", x),
              "the model has no inputs [z]",
              Map.of("x", x.transpose(), "shift", x),
              "input \"x\" must be float32[batch, 3], not float32[3, 2]",
              Map.of("x", x.astype(INT64), "shift", x),
              "input \"x\" must be float32[batch, 3], not int64[2, 3]",
              Map.of("x", x, "shift", x.transpose()),
              "node \"y\" (Add): cannot broadcast [2, 3] with [3, 2]")
          .forEach(
              (inputs, words) ->
                  assertThatIllegalArgumentException()
                      .isThrownBy(() -> model.run(inputs))
                      .withMessageStartingWith("OnnxModel.run: " + words));
      assertThatIllegalArgumentException()
          .isThrownBy(() -> model.requiredBytes(Map.of("x", Shape.of(3), "shift", Shape.of(1))))
          .withMessageContaining("input \"x\" must be float32[batch, 3], not float32[3]");
    }
  }

  @Test
  void outputsShareNothingAndOutliveTheModel() throws Exception {
    Map<String, Tensor> inputs = inputs(0);
    Map<String, Tensor> outputs;
    try (OnnxModel model = load("affine")) {
      outputs = model.run(inputs);
      outputs.values().forEach(output -> output.fill(7));
      assertIsAffine(model);
    }
    assertThat(outputs.keySet()).containsExactly("y", "w", "same");
    assertThat(outputs.get("w").toFloatArray()).containsOnly(7);
    assertThat(inputs.get("x").toFloatArray()).containsOnly(1);
  }

  @Test
  void ownsItsWeightsWhateverScopeLoadedIt() throws Exception {
    OnnxModel model;
    try (TensorScope loading = TensorScope.open("loading", 0)) {
      model = load("affine");
    }
    assertIsAffine(model);
    assertThat(model.usedBytes()).isPositive();
    assertThatExceptionOfType(TensorOutOfMemoryException.class)
        .isThrownBy(() -> Tensor.zeros(FLOAT32, TensorMemory.limitBytes()))
        .withMessageContaining("model affine.onnx");
    model.close();
    model.close();
    assertThat(model.usedBytes()).isZero();
    assertThatExceptionOfType(TensorClosedException.class)
        .isThrownBy(() -> model.run(inputs(0)))
        .withMessage("OnnxModel.run: model affine.onnx is closed");
  }

  @Test
  void requiredBytesIsEnoughAndLittleLessIsNot() throws Exception {
    try (OnnxModel model = load("affine")) {
      Tensor x = Tensor.ones(FLOAT32, 1000, 3);
      Map<String, Tensor> inputs = Map.of("x", x, "shift", x);
      long required;
      try (TensorScope full = TensorScope.open("full", 0)) {
        required = model.requiredBytes(Map.of("x", x.shape(), "shift", x.shape()));
      }
      try (TensorScope exact = TensorScope.open("exact", required)) {
        model.run(inputs);
        assertThat(exact.peakBytes()).isGreaterThan(required - 256);
      }
      try (TensorScope small = TensorScope.open("small", 8000)) {
        assertThatExceptionOfType(TensorOutOfMemoryException.class)
            .isThrownBy(() -> model.run(inputs))
            .withMessageContaining("float32[1000, 3] in node \"y\" (Add)");
        assertThat(small.usedBytes()).isZero();
      }
    }
  }

  @Test
  void requiredBytesSaysWhenSizesDependOnTheData() throws Exception {
    try (OnnxModel model = load("nonzero")) {
      assertThatIllegalStateException()
          .isThrownBy(() -> model.requiredBytes(Map.of("x", Shape.of(3))))
          .withMessageContaining("node \"y\" (NonZero): its sizes depend on the data");
      Tensor places = model.run(Map.of("x", Tensor.of(new float[] {4, 0, 5}))).get("y");
      assertThat(places.toLongArray()).containsExactly(0, 2);
    }
  }

  @Test
  void servesManyThreads() throws Exception {
    try (OnnxModel model = load("affine")) {
      IntStream.range(0, 2000)
          .parallel()
          .forEach(
              shift -> {
                try (TensorScope request = TensorScope.open()) {
                  assertThat(model.run(inputs(shift)).get("y").getFloat(1, 2)).isEqualTo(shift + 3);
                }
              });
    }
  }

  /** A run on a thread and in a scope of its own, which is under way when this is made. */
  private static final class Run {
    final TensorScope scope = TensorScope.create("run");
    final FutureTask<Float> result;
    final Thread thread;

    Run(OnnxModel model, int size) {
      Map<String, Tensor> inputs = Map.of("x", Tensor.ones(FLOAT32, size));
      result =
          new FutureTask<>(() -> scope.callInside(() -> model.run(inputs).get("y").getFloat(0)));
      thread = new Thread(null, result, "run", 256 << 10);
      thread.start();
      while (scope.peakBytes() < size && !result.isDone()) {
        Thread.yield();
      }
    }
  }

  @Test
  void anInterruptStopsARun() throws Exception {
    try (OnnxModel model = load("chain")) {
      Run run = new Run(model, 1 << 21);
      run.thread.interrupt();
      assertThatThrownBy(run.result::get).hasCauseInstanceOf(TensorInterruptedException.class);
      assertThat(run.scope.usedBytes()).isZero();
      run.scope.close();

      Map<String, Tensor> inputs = Map.of("x", Tensor.ones(FLOAT32, 1));
      Thread.currentThread().interrupt();
      assertThatThrownBy(() -> model.run(inputs)).isInstanceOf(TensorInterruptedException.class);
      assertThat(Thread.interrupted()).as("the flag stays set").isTrue();
    }
  }

  @Test
  void closingTheScopeStopsARun() throws Exception {
    try (OnnxModel model = load("chain")) {
      Run run = new Run(model, 1 << 21);
      run.scope.close();
      assertThatThrownBy(run.result::get).hasCauseInstanceOf(TensorClosedException.class);
    }
  }

  @Test
  void closingTheModelLetsARunFinish() throws Exception {
    OnnxModel model = load("chain");
    Run run = new Run(model, 1 << 17);
    model.close();
    assertThat(run.result.get()).isEqualTo(1);
    run.scope.close();
  }
}
