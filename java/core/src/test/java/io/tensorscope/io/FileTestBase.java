package io.tensorscope.io;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.tensorscope.Shape;
import io.tensorscope.Tensor;
import io.tensorscope.TensorScope;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A folder and a scope for each test. The parsers themselves are tested in Rust. */
abstract class FileTestBase {
  @TempDir Path folder;
  Path file;
  private TensorScope scope;

  @BeforeEach
  void openScope() {
    file = folder.resolve("file");
    scope = TensorScope.open("test");
  }

  @AfterEach
  void closeScope() {
    scope.close();
  }

  static Tensor grid() {
    return Tensor.of(new float[] {0, 1, 2, 3, 4, 5}, 2, 3);
  }

  static void assertGrid(Tensor tensor) {
    assertEquals(Shape.of(2, 3), tensor.shape());
    assertArrayEquals(new float[] {0, 1, 2, 3, 4, 5}, tensor.toFloatArray());
  }
}
