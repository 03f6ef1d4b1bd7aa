package io.tensorscope.tests;

import static io.tensorscope.DType.FLOAT32;
import static io.tensorscope.DType.UINT8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tensorscope.ScopeOptions;
import io.tensorscope.Tensor;
import io.tensorscope.TensorMemory;
import io.tensorscope.TensorOutOfMemoryException;
import io.tensorscope.TensorScope;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The process has little from the system that the library's figures do not show. */
@EnabledOnOs(value = OS.LINUX, disabledReason = "the figures come from /proc")
@DisabledIfSystemProperty(
    named = "tensorscope.test.emulated",
    matches = "true",
    disabledReason = "the figures would be the emulator's")
class ResidentMemoryTest {
  /** What docs/guarantees.md allows, the JVM's own growth included. */
  static final long UNCOUNTED_MIB = 64;

  @TempDir Path folder;

  private Jvm jvm() {
    // glibc keeps a little for each of its pools, and would make eight for each core.
    return Jvm.in(folder).options(Resident.STEADY_HEAP).environment("MALLOC_ARENA_MAX", 16);
  }

  @ParameterizedTest
  @CsvSource({"96, 0", "16, 0", "1, 0", "16, 60"})
  void whatOneThreadFreesIsNotKeptBesideWhatTheNextTakes(String sizeKib, String reservedMib) {
    String output = jvm().run(ThreadsInTurn.class, sizeKib, reservedMib);

    assertThat(figure(output, "uncounted")).isLessThan(UNCOUNTED_MIB);
  }

  /** glibc raises its threshold that far by itself, once anyone frees a buffer of 32 MiB. */
  @ParameterizedTest
  @ValueSource(ints = {64, 256, 24 << 10})
  void norIsItIfNothingOutlivesARequestAndGlibcKeepsTheEndsOfItsPools(int bytes) {
    Jvm jvm = jvm().environment("MALLOC_TRIM_THRESHOLD_", 64 << 20);
    String output = jvm.run(NothingKept.class, String.valueOf(bytes));

    assertThat(figure(output, "grew by")).isLessThan(UNCOUNTED_MIB);
  }

  @Test
  void everLargerRequestsDoNotFillTheCache() {
    assertThat(figure(jvm().run(GrowingRequests.class), "grew by")).isLessThan(UNCOUNTED_MIB);
  }

  @Test
  void holesBetweenManyTensorsLeaveTheJvmItsMappings() {
    String output = jvm().run(Holes.class);

    assertThat(figure(output, "mappings:")).isLessThan(50_000);
    assertThat(output).contains("a new thread ran");
  }

  @Test
  void aShortSoakOfAServiceStaysWithinItsFigures() {
    assertSoak(jvm(), 10, UNCOUNTED_MIB);
  }

  @Test
  void lessStaysIfGlibcKeepsNoEndsOfPoolsAndTheJitNoScratch() {
    Jvm jvm = jvm().environment("MALLOC_TRIM_THRESHOLD_", 128 << 10);

    assertSoak(jvm.options("-XX:TieredStopAtLevel=1"), 5, UNCOUNTED_MIB / 2);
  }

  @Tag("long")
  @Test
  void soDoesALongOne() {
    assertSoak(jvm().atLowPriority(), 180, UNCOUNTED_MIB);
  }

  private static void assertSoak(Jvm jvm, int seconds, long idleMib) {
    String output = jvm.run(ServiceSoak.class, String.valueOf(seconds));

    assertThat(output).contains("outcomes: [right, timed out]");
    assertThat(figure(output, "samples:")).isGreaterThan(5 * seconds);
    assertThat(figure(output, "uncounted")).isLessThan(UNCOUNTED_MIB);
    assertThat(figure(output, "counted when idle:")).isZero();
    assertThat(figure(output, "resident when idle:")).isLessThan(idleMib);
  }

  private static long figure(String output, String label) {
    System.out.println(output);
    Matcher figure = Pattern.compile(label + " (-?\\d+)").matcher(output);
    assertThat(figure.find()).as(output).isTrue();
    return Long.parseLong(figure.group(1));
  }

  static final class ThreadsInTurn {
    private static long uncounted;

    public static void main(String[] args) {
      int bytes = Integer.parseInt(args[0]) << 10;
      TensorMemory.setLimitBytes(64 << 20);
      long before = Resident.bytes();
      TensorScope service =
          TensorScope.create(
              ScopeOptions.named("service").reserve(Long.parseLong(args[1]) << 20, Duration.ZERO));
      ManySmallTensors.serve(service, 8, (48 << 20) / (bytes + 512), bytes, () -> look(before));
      System.out.println("at most uncounted " + (uncounted >> 20) + " MiB");
    }

    /** The allocator is trimmed by another thread, which a busy machine may hold up. */
    private static void look(long before) {
      long excess = Long.MAX_VALUE;
      for (long end = System.nanoTime() + 200_000_000; System.nanoTime() < end; Thread.yield()) {
        excess = Math.min(excess, Resident.bytes() - before - TensorMemory.cachedBytes());
      }
      uncounted = Math.max(uncounted, excess);
    }
  }

  static final class NothingKept {
    private static final int THREADS = 8;

    public static void main(String[] args) {
      int bytes = Integer.parseInt(args[0]);
      TensorMemory.trim();
      long before = Resident.bytes();
      ExecutorService pool = Executors.newFixedThreadPool(THREADS);
      for (int i = 0; i < THREADS; i++) {
        CompletableFuture.runAsync(() -> request(bytes), pool).join();
      }
      TensorMemory.trim();
      System.out.println("grew by " + (Resident.bytes() - before >> 20) + " MiB");
      pool.shutdown();
    }

    private static void request(int bytes) {
      try (TensorScope request = TensorScope.open()) {
        for (int i = 0; i < (40 << 20) / (bytes + 512); i++) {
          Tensor.ones(UINT8, bytes);
        }
      }
    }
  }

  static final class GrowingRequests {
    public static void main(String[] args) {
      TensorMemory.trim();
      long before = Resident.bytes();
      long most = before;
      for (int rows = 1; rows <= 1200; rows++) {
        Tensor.ones(FLOAT32, rows, 1000).close();
        most = Math.max(most, Resident.bytes());
      }
      System.out.println("grew by " + (most - before >> 20) + " MiB");
    }
  }

  /** Zeros that are never written take addresses and mappings, but no memory. */
  static final class Holes {
    public static void main(String[] args) throws IOException, InterruptedException {
      List<Tensor> kept = new ArrayList<>();
      try (TensorScope scope = TensorScope.open()) {
        try {
          while (kept.size() < 70_000) {
            try (TensorScope holes = TensorScope.open()) {
              // Each batch is a page longer than the one before, and so fits none of its holes.
              int bytes = (256 << 10) + kept.size() / 10_000 * 4096;
              for (int i = 0; i < 10_000; i++) {
                Tensor.zeros(UINT8, bytes);
                kept.add(Tensor.zeros(UINT8, bytes).moveTo(scope));
              }
            }
          }
        } catch (TensorOutOfMemoryException smallMachine) {
          System.out.println(smallMachine.getMessage());
        }
        int mappings = Files.readAllLines(Path.of("/proc/self/maps")).size();
        System.out.println(kept.size() + " tensors; mappings: " + mappings);
        Thread thread = new Thread(() -> System.out.println("a new thread ran"));
        thread.start();
        thread.join();
      }
    }
  }
}
