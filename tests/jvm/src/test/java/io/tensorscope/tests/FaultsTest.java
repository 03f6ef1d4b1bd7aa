package io.tensorscope.tests;

import static io.tensorscope.DType.FLOAT32;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatRuntimeException;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tensorscope.Tensor;
import io.tensorscope.TensorMemory;
import io.tensorscope.TensorScope;
import io.tensorscope.io.Npy;
import io.tensorscope.io.Npz;
import io.tensorscope.io.SafeTensors;
import io.tensorscope.onnx.OnnxModel;
import io.tensorscope.testing.Faults;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Injected faults in loaders, in models and on workers. tests/conformance does the same for every
 * op.
 */
@Tag("faults")
class FaultsTest {
  private static final String SWEPT = "[1-9]\\d+ refusals, 0 bytes left\n";

  @TempDir Path folder;

  private Jvm withFaults() {
    String library = System.getenv("TENSORSCOPE_FAULTY_LIBRARY");
    assertThat(library).as("./dev torture builds and names the library").isNotNull();
    return Jvm.in(folder)
        .options("-Dtensorscope.native.path=" + library, "-Dtensorscope.threads=3");
  }

  @Test
  void everyAllocationOfEveryLoaderFailsOnce() {
    String output = withFaults().run(Loaders.class);

    System.out.print(output);
    assertThat(output).matches(SWEPT);
  }

  @Test
  void everyAllocationOfLoadingAndRunningAModelFailsOnce() {
    Path model =
        Jvm.CHECKOUT.resolve("java/core/src/test/resources/io/tensorscope/onnx/external.onnx");

    assertThat(withFaults().run(SmallModel.class, model.toString())).matches(SWEPT);
  }

  @Tag("long")
  @ParameterizedTest
  @CsvSource({"minilm, padded", "minilm-quantized, padded", "resnet50, one"})
  void soDoesEveryAllocationOfARealModelsRun(String model, String inputs) {
    Path stem = Jvm.CHECKOUT.resolve("build/models").resolve(model);
    String output = withFaults().run(RealModel.class, stem + ".onnx", stem + "." + inputs + ".npz");

    System.out.print(output);
    assertThat(output).matches(SWEPT);
  }

  @Test
  void aPanicOnAWorkerIsAnExceptionAndPrintsNothing() {
    assertThat(withFaults().run(Panic.class)).isEqualTo("0 bytes left, then read 1048576\n");
  }

  @Test
  void theReleasedLibraryTakesNoOrders() {
    assumeTrue(System.getProperty("tensorscope.test.native.profile").equals("release"));

    assertThat(Jvm.in(folder).start(Panic.class.getName()).awaitExit(1))
        .contains("UnsatisfiedLinkError", "Faults.failAllocation");
  }

  private static void printTotals() {
    System.out.println(
        Faults.refusals() + " refusals, " + TensorMemory.usedBytes() + " bytes left");
  }

  private static void sweepRun(OnnxModel model, Map<String, Tensor> inputs) {
    Map<String, Tensor> expected = model.run(inputs);
    Faults.sweep(List.copyOf(inputs.values()), () -> model.run(inputs))
        .forEach(
            (name, it) ->
                assertThat(it.toFloatArray()).isEqualTo(expected.get(name).toFloatArray()));
  }

  static final class SmallModel {
    public static void main(String[] args) throws IOException {
      try (TensorScope scope = TensorScope.open();
          OnnxModel model = Faults.sweep(List.of(), () -> OnnxModel.load(Path.of(args[0])))) {
        sweepRun(model, Map.of("x", Tensor.ones(FLOAT32, 200_000, 3), "shift", Tensor.scalar(1f)));
      }
      printTotals();
    }
  }

  static final class RealModel {
    public static void main(String[] args) throws IOException {
      try (TensorScope scope = TensorScope.open();
          OnnxModel model = OnnxModel.load(Path.of(args[0]))) {
        Map<String, Tensor> inputs = new HashMap<>(Npz.read(Path.of(args[1])));
        inputs.keySet().retainAll(model.inputNames());
        sweepRun(model, inputs);
      }
      printTotals();
    }
  }

  static final class Panic {
    public static void main(String[] args) {
      TensorMemory.usedBytes();
      Faults.failAllocation(0);
      assertThatRuntimeException()
          .isThrownBy(Faults::panicOnWorkers)
          .withMessageContaining("an injected panic");
      long left = TensorMemory.usedBytes();
      long sum = Tensor.ones(FLOAT32, 1 << 20).sum().getLong();
      System.out.println(left + " bytes left, then read " + sum);
    }
  }

  static final class Loaders {
    private static final Path NPY = Path.of("x.npy");
    private static final Path NPZ = Path.of("x.npz");
    private static final Path SAFE = Path.of("x.safetensors");

    private static Tensor x;

    public static void main(String[] args) throws IOException {
      try (TensorScope scope = TensorScope.open()) {
        x = Tensor.ones(FLOAT32, 600_000).cumulativeSum().reshape(600, -1).transpose();
        Map<String, Tensor> entries = Map.of("first", x.slice(":1"), "x", x);
        sweepAction(() -> Npy.write(NPY, x));
        sweepAction(() -> Npz.writeCompressed(NPZ, entries));
        sweepAction(() -> SafeTensors.write(SAFE, entries));
        sweepReaders();
      }
      printTotals();
    }

    private static void sweepReaders() throws IOException {
      ByteBuffer bytes = ByteBuffer.allocateDirect(4 * 600_000).order(ByteOrder.nativeOrder());
      bytes.asFloatBuffer().put(x.toFloatArray());
      sweep(() -> Tensor.of(bytes, FLOAT32, x.shape()));
      sweep(() -> Tensor.wrap(bytes, FLOAT32, x.shape()));
      sweep(() -> Npy.read(NPY));
      sweep(() -> Npy.map(NPY));
      sweep(() -> Npy.read(stream(NPY)));
      sweep(() -> Npz.read(NPZ).get("x"));
      sweep(() -> Npz.read(NPZ, "x"));
      sweep(() -> Npz.map(NPZ).get("x"));
      sweep(() -> Npz.read(stream(NPZ)).get("x"));
      sweep(() -> SafeTensors.read(SAFE).get("x"));
      sweep(() -> SafeTensors.read(SAFE, "x"));
      sweep(() -> SafeTensors.map(SAFE).get("x"));
      sweep(() -> SafeTensors.read(stream(SAFE)).get("x"));
      sweepAction(() -> assertThat(Npz.list(NPZ)).containsOnlyKeys("first", "x"));
      sweepAction(() -> assertThat(SafeTensors.list(SAFE)).containsOnlyKeys("first", "x"));
      sweepAction(() -> Npy.create(NPY, FLOAT32, 1000));
    }

    private static InputStream stream(Path file) throws IOException {
      return new ByteArrayInputStream(Files.readAllBytes(file));
    }

    private static void sweep(TensorScope.Task<Tensor, IOException> load) throws IOException {
      assertThat(Faults.sweep(List.of(x), load).toFloatArray()).isEqualTo(x.toFloatArray());
    }

    private static void sweepAction(TensorScope.Action<IOException> action) throws IOException {
      Faults.sweep(
          List.of(x),
          () -> {
            action.run();
            return null;
          });
    }
  }
}
