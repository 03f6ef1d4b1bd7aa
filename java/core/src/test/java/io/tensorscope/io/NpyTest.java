package io.tensorscope.io;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tensorscope.DType;
import io.tensorscope.Shape;
import io.tensorscope.Tensor;
import io.tensorscope.TensorClosedException;
import io.tensorscope.TensorOutOfMemoryException;
import io.tensorscope.TensorScope;
import java.io.ByteArrayInputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

class NpyTest extends FileTestBase {
  @Test
  void aViewIsWrittenAndReadBack() throws IOException {
    Npy.write(file, grid().transpose());
    assertGrid(Npy.read(file).transpose());
    assertEquals(new TensorInfo(DType.FLOAT32, Shape.of(3, 2)), Npy.describe(file));
    assertEquals("float32[3, 2]", Npy.describe(file).toString());
    assertEquals(24, Npy.describe(file).byteSize());
  }

  @Test
  void aMappingIsReadOnly() throws IOException {
    Npy.write(file, grid());
    Tensor mapped = Npy.map(file);
    assertThrows(UnsupportedOperationException.class, () -> mapped.fill(1));
    assertGrid(mapped);
  }

  @Test
  void aMappedFileIsReplacedAndItsTensorKeepsTheOldContents() throws IOException {
    Npy.write(file, grid());
    try (Tensor mapped = Npy.map(file)) {
      Npy.write(file, mapped.negative());
      assertGrid(mapped);
      assertGrid(Npy.read(file).negative());
    }
    assertArrayEquals(new String[] {"file"}, folder.toFile().list());
  }

  @Test
  void aFileLargerThanItsScopeIsCreatedFilledAndMappedButNotRead() throws IOException {
    try (TensorScope small = TensorScope.open("small", 1 << 20)) {
      try (Tensor output = Npy.create(file, DType.INT32, 4, 1 << 20);
          Tensor lastRow = output.slice("3")) {
        lastRow.fill(7);
      }
      assertThrows(TensorOutOfMemoryException.class, () -> Npy.read(file));
      assertEquals(0, small.usedBytes());
      assertArrayEquals(new int[] {0, 0, 0, 7}, Npy.map(file).slice(":, -1").toIntArray());
    }
  }

  @Test
  void aFullScopeCanStillSaveItsWork() throws IOException {
    Tensor result = grid();
    try (TensorScope full = TensorScope.open("full", 0)) {
      Npy.write(file, result);
    }
    assertGrid(Npy.read(file));
  }

  @Test
  void failuresAreTheUsualExceptions() throws IOException {
    assertEquals(
        file.toString(), assertThrows(NoSuchFileException.class, () -> Npy.read(file)).getFile());
    assertTrue(
        assertThrows(IOException.class, () -> Npy.read(folder)).getMessage().contains("folder"));
    assertThrows(NullPointerException.class, () -> Npy.read((Path) null));
    assertThrows(NullPointerException.class, () -> Npy.read((InputStream) null));
    assertThrows(IllegalArgumentException.class, () -> Npy.create(file, DType.BFLOAT16, 1));
    Tensor closed = grid();
    closed.close();
    assertThrows(TensorClosedException.class, () -> Npy.write(file, closed));

    Files.writeString(file, "version https://git-lfs.github.com/spec/v1\n");
    String message = assertThrows(TensorFormatException.class, () -> Npy.read(file)).getMessage();
    assertTrue(message.contains(file + ": it is not a .npy file but a Git LFS pointer"), message);
  }

  @Test
  void aStreamIsLeftOpenJustAfterTheArray() throws IOException {
    Npy.write(file, grid());
    Files.write(file, new byte[] {42}, StandardOpenOption.APPEND);
    try (InputStream stream = Files.newInputStream(file)) {
      assertGrid(Npy.read(stream));
      assertEquals(42, stream.read());
    }
  }

  @Test
  void aStreamThatGivesNothingIsAskedAgain() throws IOException {
    Npy.write(file, grid());
    InputStream idle =
        new FilterInputStream(new ByteArrayInputStream(Files.readAllBytes(file))) {
          @Override
          public int read(byte[] buffer, int offset, int length) {
            return 0;
          }
        };
    assertGrid(Npy.read(idle));
  }

  @Test
  void aStreamsOwnExceptionComesThroughAndNothingStaysCharged() throws IOException {
    Npy.write(file, Tensor.zeros(DType.INT8, 200_000));
    IOException reset = new IOException("connection reset");
    InputStream broken =
        new FilterInputStream(new ByteArrayInputStream(Files.readAllBytes(file))) {
          @Override
          public int read(byte[] buffer, int offset, int length) throws IOException {
            if (available() < 100_000) {
              throw reset;
            }
            return super.read(buffer, offset, length);
          }
        };
    try (TensorScope scope = TensorScope.open()) {
      assertSame(reset, assertThrows(IOException.class, () -> Npy.read(broken)));
      assertEquals(0, scope.usedBytes());
    }
  }

  @Test
  void aPathInsideAJarIsReadButNotMapped() throws IOException {
    Npy.write(file, grid());
    try (FileSystem jar =
        FileSystems.newFileSystem(folder.resolve("a.jar"), Map.of("create", true))) {
      Path inside = Files.copy(file, jar.getPath("grid.npy"));
      assertGrid(Npy.read(inside));
      assertThrows(IllegalArgumentException.class, () -> Npy.map(inside));
    }
  }

  @Test
  @EnabledOnOs(value = OS.LINUX, disabledReason = "elsewhere a name must be Unicode")
  void aNameThatTheLocaleCannotDecodeReachesTheRightFile() throws IOException {
    Path odd = Path.of(URI.create(folder.toUri() + "gr%C3%B6%FF%2541.npy"));
    Npy.write(odd, grid());
    assertTrue(Files.exists(odd));
    assertGrid(Npy.read(odd));
  }
}
