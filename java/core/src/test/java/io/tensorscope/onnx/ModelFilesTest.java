package io.tensorscope.onnx;

import static io.tensorscope.onnx.OnnxModelTest.assertIsAffine;
import static io.tensorscope.onnx.OnnxModelTest.path;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.entry;

import io.tensorscope.NoLeaks;
import io.tensorscope.io.TensorFormatException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

@ExtendWith(NoLeaks.class)
class ModelFilesTest {
  @Test
  void metadataIsRead() throws Exception {
    try (OnnxModel model = OnnxModelTest.load("defaulted");
        OnnxModel bare = OnnxModelTest.load("affine")) {
      assertThat(model.metadata())
          .containsExactly(entry("names", "{0: 'café'}"), entry("empty", ""));
      assertThat(bare.metadata()).isEmpty();
    }
  }

  @Test
  void externalDataIsReadFromInsideJars(@TempDir Path folder) throws Exception {
    try (FileSystem jar =
        FileSystems.newFileSystem(folder.resolve("app.jar"), Map.of("create", "true"))) {
      Path file =
          Files.copy(path("external"), Files.createDirectory(jar.getPath("m")).resolve("a.onnx"));
      assertThatExceptionOfType(NoSuchFileException.class).isThrownBy(() -> OnnxModel.load(file));
      Path data = Files.write(file.resolveSibling("external.data"), new byte[5]);
      assertThatExceptionOfType(TensorFormatException.class)
          .isThrownBy(() -> OnnxModel.load(file))
          .withMessageContaining("external.data");
      Files.write(data, Files.readAllBytes(path("external").resolveSibling("external.data")));
      try (OnnxModel model = OnnxModel.load(file, LoadOptions.defaults().mapWeights())) {
        assertIsAffine(model);
      }
    }
  }

  @Test
  void externalDataCanBeMapped() throws Exception {
    try (OnnxModel model = OnnxModel.load(path("external"), LoadOptions.defaults().mapWeights())) {
      assertIsAffine(model);
    }
  }
}
