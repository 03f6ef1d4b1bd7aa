package io.tensorscope.tests;

import static io.tensorscope.DType.FLOAT32;
import static io.tensorscope.tests.SystemLimitTest.assertServes;
import static io.tensorscope.tests.SystemLimitTest.mebibytesBeforeRefusal;
import static org.assertj.core.api.Assertions.assertThat;

import io.tensorscope.Index;
import io.tensorscope.Tensor;
import io.tensorscope.TensorRandom;
import io.tensorscope.TensorScope;
import io.tensorscope.io.Npy;
import io.tensorscope.samples.Search;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Under a real kernel limit, in a QEMU guest, with no TensorScope setting for memory. */
@Tag("guest")
class ContainerTest {
  private static final int KILLED = 137;

  @TempDir Path folder;

  private Jvm guest(String limit) {
    // The guest has one processor, which would mean no workers. Compiling there takes long.
    return Jvm.in(folder)
        .inGuest(limit)
        .options("-Dtensorscope.threads=2", "-XX:TieredStopAtLevel=1");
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
}
