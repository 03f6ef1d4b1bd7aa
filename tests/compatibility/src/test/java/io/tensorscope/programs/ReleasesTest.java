package io.tensorscope.programs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.contentOf;

import io.tensorscope.Tensor;
import io.tensorscope.TensorScope;
import io.tensorscope.io.Npy;
import io.tensorscope.io.Npz;
import io.tensorscope.io.SafeTensors;
import io.tensorscope.spark.SerializableTensor;
import java.io.File;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What each recorded release compiled and stored, on today's jars. */
class ReleasesTest {
  @TempDir Path folder;

  static Stream<Path> releases() throws IOException {
    return Files.list(Path.of("releases").toAbsolutePath()).filter(Files::isDirectory);
  }

  private List<String> run(String classPath) throws Exception {
    String java = Path.of(System.getProperty("java.home"), "bin/java").toString();
    Path output = folder.resolve("output.txt");
    Process process =
        new ProcessBuilder(
                java,
                "--enable-native-access=ALL-UNNAMED",
                "-cp",
                classPath,
                Programs.class.getName(),
                folder.toString())
            .redirectErrorStream(true)
            .redirectOutput(output.toFile())
            .start();
    assertThat(process.waitFor()).as(() -> contentOf(output.toFile())).isZero();
    return Files.readAllLines(output);
  }

  @ParameterizedTest
  @MethodSource("releases")
  void itsProgramsPrintTheSameAsTheyAreAndCompiledAgain(Path release) throws Exception {
    List<String> expected = Files.readAllLines(release.resolve("output.txt"));
    String today = System.getProperty("java.class.path");
    assertThat(expected).hasSizeGreaterThan(30);
    assertThat(run(release.resolve("programs.jar") + File.pathSeparator + today))
        .isEqualTo(expected);
    assertThat(run(today)).isEqualTo(expected);
  }

  @ParameterizedTest
  @MethodSource("releases")
  void itsFilesOpenWhole(Path release) throws Exception {
    try (TensorScope scope = TensorScope.open();
        ObjectInputStream serialized =
            new ObjectInputStream(Files.newInputStream(release.resolve("all.ser")))) {
      assertSame(
          Map.of("x", Npy.read(release.resolve("transposed.npy"))),
          Map.of("x", Stored.tensors().get("transposed")));
      assertSame(Npz.read(release.resolve("stored.npz")), Stored.numpyTensors());
      assertSame(Npz.read(release.resolve("deflated.npz")), Stored.numpyTensors());
      assertSame(SafeTensors.read(release.resolve("all.safetensors")), Stored.tensors());
      assertThat(SafeTensors.metadata(release.resolve("all.safetensors")))
          .isEqualTo(Stored.METADATA);
      Map<String, Tensor> copies = new HashMap<>();
      ((Map<?, ?>) serialized.readObject())
          .forEach(
              (name, copy) -> copies.put((String) name, ((SerializableTensor) copy).toTensor()));
      assertSame(copies, Stored.tensors());
    }
  }

  private static void assertSame(Map<String, Tensor> found, Map<String, Tensor> expected) {
    assertThat(found.keySet()).isEqualTo(expected.keySet());
    expected.forEach(
        (name, tensor) -> {
          assertThat(found.get(name).dtype()).as(name).isEqualTo(tensor.dtype());
          assertThat(found.get(name).shape()).as(name).isEqualTo(tensor.shape());
          assertThat(found.get(name).toDoubleArray()).as(name).isEqualTo(tensor.toDoubleArray());
        });
  }
}
