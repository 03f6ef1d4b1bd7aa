package io.tensorscope.tests;

import static io.tensorscope.DType.FLOAT32;
import static io.tensorscope.DType.FLOAT64;
import static io.tensorscope.DType.UINT8;
import static io.tensorscope.tests.SystemLimitTest.assertServes;
import static io.tensorscope.tests.SystemLimitTest.mebibytesBeforeRefusal;
import static org.assertj.core.api.Assertions.assertThat;

import io.tensorscope.Index;
import io.tensorscope.Tensor;
import io.tensorscope.TensorMemory;
import io.tensorscope.TensorOutOfMemoryException;
import io.tensorscope.TensorRandom;
import io.tensorscope.TensorScope;
import io.tensorscope.fft.Fft;
import io.tensorscope.io.Npy;
import io.tensorscope.linalg.Linalg;
import io.tensorscope.samples.Search;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Under a real kernel limit, in a QEMU guest, with no TensorScope setting for memory. */
@Tag("guest")
@Execution(ExecutionMode.CONCURRENT)
class ContainerTest {
  private static final int KILLED = 137;

  @TempDir Path folder;

  private Jvm guest(String limit) {
    return Jvm.in(folder).inGuest(limit);
  }

  @Test
  void thirtyClientsAreRefusedAndNotKilled() {
    assertServes(guest("512"), "after", 512);
  }

  @Test
  void withTheLimitHiddenFromTheLibraryTheSameClientsAreKilled() {
    Jvm blind = guest("512").after("mount --bind /dev/null /proc/$$/cgroup");
    // The JVM crashes if it looks for its own cgroup there.
    blind.options("-XX:-UseContainerSupport", "-Xmx128m");

    assertThat(blind.start(Service.class.getName(), "after").awaitExit(KILLED))
        .contains("kernel OOM kills");
  }

  @Tag("long")
  @Test
  void whatFinishedRequestsFreedLeavesTheHeapItsRoom() {
    Jvm jvm = guest("768").options("-XX:+UseG1GC", "-Xms384m", "-Xmx384m");

    assertThat(jvm.run(RequestsThenHeap.class)).contains("the heap is full");
  }

  @Test
  void aMappingIsRefusedUnlessItsPageTablesFit() {
    assertThat(guest("128").options("-Xmx16m").run(ScatteredReads.class, "2", "512"))
        .containsSubsequence(
            "read all over 2 GiB",
            "SYSTEM refused",
            "cannot allocate 1.0 GiB for the page tables of uint8[");
  }

  @Test
  void aDecompositionOrATransformThatCannotFitIsRefused() {
    assertThat(guest("256").options("-Xmx32m").run(Numerics.class))
        .containsSubsequence("svd: cannot allocate", "fft: cannot allocate", "the rank is 50");
  }

  @Tag("long")
  @Test
  void mappingsThatAreDroppedGiveTheirRoomBack() {
    assertThat(guest("512").options("-Xmx64m").run(DroppedMappings.class)).contains("20 mapped");
  }

  @Tag("long")
  @Test
  void theDefaultLimitFollowsAContainerThatIsResized() {
    assertThat(guest("384").options("-Xmx64m").run(Resizing.class))
        .containsSubsequence(
            "300 MiB refused under a limit of 188",
            "300 MiB granted under a limit of 572",
            "300 MiB refused under a limit of 188");
  }

  @Tag("long")
  @ParameterizedTest
  @CsvSource({
    "--cgroup v2, before, -XX:+UseSerialGC",
    "--cgroup v2, after, -XX:+UseG1GC",
    "--cgroup v1, before, -XX:+UseG1GC",
    "--cgroup v1, after, -XX:+UseSerialGC",
    "--strict-overcommit, before, -XX:+UseSerialGC",
    "--strict-overcommit, after, -XX:+UseSerialGC"
  })
  void soTheyAreUnderEveryKindOfLimit(String kind, String heapFills, String collector) {
    assertServes(guest(kind + " 512").options(collector), heapFills, 512);
  }

  @Tag("long")
  @ParameterizedTest
  @CsvSource({"--cgroup v2", "--cgroup v1"})
  void aWarmPageCacheCausesNoRefusal(String kind) {
    String warmUp =
        "dd if=/dev/zero of=/scratch/a bs=1M count=480 status=none && cat /scratch/a /scratch/a"
            + " >/dev/null";
    int cold = mebibytesBeforeRefusal(guest(kind + " 512").run(FillMemory.class));
    int warm = mebibytesBeforeRefusal(guest(kind + " 512").after(warmUp).run(FillMemory.class));

    assertThat(cold).isBetween(128, 512);
    assertThat(warm).isGreaterThanOrEqualTo(cold);
  }

  @Tag("long")
  @Test
  void twoCopiesOfTheLibraryShareOneContainer() {
    String output = guest("512").options("-Xmx32m").run(TwoCopies.class);

    assertThat(mebibytesBeforeRefusal(output)).isBetween(256, 512);
    assertThat(output).contains("fill: cannot allocate 8.0 MiB");
  }

  @Tag("long")
  @Test
  void aSpillingScopeComputesWithMoreThanTheContainerHolds() {
    // In the guest, /tmp is an overlay on tmpfs.
    assertThat(guest("384").run(Spilling.class, "/tmp", "/scratch"))
        .containsSubsequence(
            "cannot spill to /tmp: it is on tmpfs",
            "600 MiB held",
            "the sum is " + 7 * Spilling.LENGTH * Spilling.LENGTH,
            "DISK refused zeros: cannot allocate 100.0 MiB",
            "0 bytes are left on disk");
  }

  @Tag("long")
  @Test
  void theDemoSearchesACorpusLargerThanTheContainer() throws IOException {
    long rows = (1L << 30) / (384 * Float.BYTES) + 1;
    try (TensorScope scope = TensorScope.open()) {
      Tensor corpus = Npy.create(folder.resolve("corpus.npy"), FLOAT32, rows, 384);
      corpus.assign(TensorRandom.seeded(1).normal(FLOAT32, rows, 384));
      Npy.write(folder.resolve("queries.npy"), corpus.slice(Index.range(rows - 2, rows)));
    }

    String unlimited = Jvm.in(folder).run(Search.class, "corpus.npy", "queries.npy");
    String limited = guest("384").run(Search.class, "corpus.npy", "queries.npy");

    assertThat(limited).contains("query 1: " + (rows - 1) + " (1.000)", "cannot allocate");
    assertThat(limited.lines().filter(line -> line.startsWith("query")))
        .isEqualTo(unlimited.lines().filter(line -> line.startsWith("query")).toList());
  }

  static final class Numerics {
    public static void main(String[] args) {
      attempt(() -> Linalg.svd(Tensor.eye(FLOAT64, 2000)));
      attempt(() -> Fft.fft(Tensor.ones(FLOAT64, 2_000_003)));
      attempt(
          () ->
              System.out.println(
                  "the rank is " + Linalg.matrixRank(Tensor.eye(FLOAT64, 50)).getLong()));
    }

    private static void attempt(Runnable work) {
      try (TensorScope scope = TensorScope.open()) {
        work.run();
      } catch (TensorOutOfMemoryException refusal) {
        System.out.println(refusal.getMessage());
      }
    }
  }

  static final class RequestsThenHeap {
    public static void main(String[] args) {
      ManySmallTensors.serve(TensorScope.create("service"), 5, 1200, 96 << 10, () -> {});
      Resident.fillHeap(0.88);
      System.out.println("the heap is full");
    }
  }

  /** Maps sparse files of the sizes given in GiB, and reads a byte of every 2 MiB. */
  static final class ScatteredReads {
    public static void main(String[] sizes) throws IOException {
      for (String size : sizes) {
        try (TensorScope scope = TensorScope.open()) {
          Npy.map(sparseFile(Long.parseLong(size) << 30)).slice("::" + (2 << 20)).sum();
          System.out.println("read all over " + size + " GiB");
        } catch (TensorOutOfMemoryException refusal) {
          System.out.println(refusal.limitKind() + " refused " + refusal.getMessage());
        }
      }
    }

    private static Path sparseFile(long bytes) throws IOException {
      String fields = "{'descr': '|u1', 'fortran_order': False, 'shape': (" + bytes + ",)}";
      String header = "\223NUMPY\1\0\166\0" + "%-117s".formatted(fields) + "\n";
      Path path =
          Files.writeString(Path.of("/scratch/" + bytes), header, StandardCharsets.ISO_8859_1);
      try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "rw")) {
        file.setLength(header.length() + bytes);
      }
      return path;
    }
  }

  static final class DroppedMappings {
    public static void main(String[] args) throws IOException {
      Path file = ScatteredReads.sparseFile(50L << 30);
      long mapped = 0;
      while (mapped < 20) {
        mapped += 1 + Npy.map(file).getLong(-1);
      }
      System.out.println(mapped + " mapped");
    }
  }

  /** Changes the limit of the guest's own cgroup, as a pod's is changed in place. */
  static final class Resizing {
    public static void main(String[] args) throws IOException {
      for (String size : new String[] {"384M", "768M", "384M"}) {
        Files.writeString(Path.of("/sys/fs/cgroup/job/memory.max"), size);
        String outcome = "granted";
        try (TensorScope scope = TensorScope.open()) {
          Tensor.ones(UINT8, 300 << 20);
        } catch (TensorOutOfMemoryException refusal) {
          outcome = "refused";
        }
        TensorMemory.trim();
        System.out.println(
            "300 MiB " + outcome + " under a limit of " + (TensorMemory.limitBytes() >> 20));
      }
    }
  }
}
