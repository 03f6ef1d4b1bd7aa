package io.tensorscope.io;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tensorscope.DType;
import io.tensorscope.Tensor;
import io.tensorscope.TensorOutOfMemoryException;
import io.tensorscope.TensorScope;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipInputStream;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Test;

/** {@link Npz} and {@link SafeTensors}. */
class NamedTensorsTest extends FileTestBase {
  private static final List<String> NAMES = List.of("z", "größe/😀", "", "a");

  private static Map<String, Tensor> grids() {
    Map<String, Tensor> grids = new LinkedHashMap<>();
    NAMES.forEach(name -> grids.put(name, grid()));
    return grids;
  }

  private static void assertGrids(Map<String, Tensor> tensors) {
    assertEquals(NAMES, List.copyOf(tensors.keySet()));
    tensors.values().forEach(FileTestBase::assertGrid);
  }

  private static void assertListsGrids(Map<String, TensorInfo> infos) {
    assertEquals(NAMES, List.copyOf(infos.keySet()));
    infos.values().forEach(info -> assertEquals("float32[2, 3]", info.toString()));
  }

  @Test
  void anArchiveKeepsNamesAndOrder() throws IOException {
    Npz.writeCompressed(file, grids());
    assertGrids(Npz.read(file));
    assertGrids(Npz.map(file));
    assertGrid(Npz.read(file, "größe/😀"));
    assertListsGrids(Npz.list(file));
    assertEquals(NAMES, Npz.names(file));
    assertThrows(IllegalArgumentException.class, () -> Npz.read(file, "absent"));
  }

  @Test
  void safeTensorsKeepNamesOrderAndMetadata() throws IOException {
    Map<String, String> metadata = Map.of("format", "pt", "é\0", "");
    SafeTensors.write(file, grids(), metadata);
    assertGrids(SafeTensors.read(file));
    assertGrids(SafeTensors.map(file));
    assertGrid(SafeTensors.read(file, "größe/😀"));
    assertListsGrids(SafeTensors.list(file));
    assertEquals(metadata, SafeTensors.metadata(file));
    try (InputStream stream = Files.newInputStream(file)) {
      assertGrids(SafeTensors.read(stream));
    }
  }

  @Test
  void entriesThatNoTensorHoldsAreNamedAndTheErrorLeadsToTheRest() throws IOException {
    String header =
        """
        {"fp8": {"dtype": "F8_E4M3", "shape": [1], "data_offsets": [0, 1]},
         "bias": {"dtype": "U8", "shape": [1], "data_offsets": [1, 2]}}\
        """;
    ByteBuffer bytes = ByteBuffer.allocate(10 + header.length()).order(ByteOrder.LITTLE_ENDIAN);
    bytes.putLong(header.length()).put(header.getBytes(US_ASCII)).put(new byte[] {0, 7});
    Files.write(file, bytes.array());
    Path index = folder.resolve("index.json");
    Files.writeString(index, "{\"weight_map\": {\"fp8\": \"file\", \"bias\": \"file\"}}");

    for (Path path : List.of(file, index)) {
      assertEquals(List.of("fp8", "bias"), SafeTensors.names(path));
      assertThatThrownBy(() -> SafeTensors.list(path))
          .hasMessageContainingAll("fp8", "SafeTensors.names(path)", "read(path, name)");
      assertEquals(7, SafeTensors.read(path, "bias").getLong());
    }
  }

  @Test
  void javasZipClassesReadOurArchivesAndWeReadTheirs() throws IOException {
    Npz.write(file, grids());
    try (ZipFile archive = new ZipFile(file.toFile())) {
      assertGrid(Npy.read(archive.getInputStream(archive.getEntry("a.npy"))));
    }
    try (ZipInputStream ours = new ZipInputStream(Files.newInputStream(file));
        ZipOutputStream theirs =
            new ZipOutputStream(Files.newOutputStream(folder.resolve("copy")))) {
      for (ZipEntry entry = ours.getNextEntry(); entry != null; entry = ours.getNextEntry()) {
        theirs.putNextEntry(new ZipEntry(entry.getName()));
        ours.transferTo(theirs);
      }
    }
    assertGrids(Npz.read(folder.resolve("copy")));
    try (InputStream stream = Files.newInputStream(folder.resolve("copy"))) {
      assertGrids(Npz.read(stream));
    }
  }

  @Test
  void aReadThatDoesNotFitLeavesNothingAtAnyLimit() throws IOException {
    Map<String, Tensor> tensors = grids();
    tensors.put("deep", Tensor.zeros(DType.INT8, 1, 1, 1, 1, 1, 1, 1, 2000));
    SafeTensors.write(file, tensors);
    int refusals = 0;
    for (int limit = 0; limit < 20_000; limit += 32) {
      try (TensorScope scope = TensorScope.open("tight", limit)) {
        try {
          assertEquals(tensors.keySet(), SafeTensors.read(file).keySet());
        } catch (TensorOutOfMemoryException refused) {
          refusals++;
          assertEquals(0, scope.usedBytes());
        }
      }
    }
    assertTrue(refusals > 50 && refusals < 600, refusals + " refusals");
  }

  @Test
  void badEntriesAreRefusedBeforeAFileIsMade() {
    Tensor grid = grid();
    assertThrows(IllegalArgumentException.class, () -> Npz.write(file, Map.of("\uD83D", grid)));
    assertThrows(NullPointerException.class, () -> Npz.write(file, null));
    assertThrows(
        NullPointerException.class, () -> Npz.write(file, Collections.singletonMap(null, grid)));
    assertThrows(
        NullPointerException.class,
        () -> SafeTensors.write(file, Collections.singletonMap("a", null)));
    assertFalse(Files.exists(file));
  }
}
