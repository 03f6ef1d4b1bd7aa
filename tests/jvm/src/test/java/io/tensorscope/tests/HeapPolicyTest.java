package io.tensorscope.tests;

import static io.tensorscope.DType.UINT8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tensorscope.Tensor;
import io.tensorscope.TensorMemory;
import io.tensorscope.TensorOutOfMemoryException;
import io.tensorscope.TensorScope;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Under a real kernel limit, tensors neither overrun the heap's room nor stop short of it. */
@Tag("guest")
@Execution(ExecutionMode.CONCURRENT)
class HeapPolicyTest {
  private static final Pattern OUTCOME =
      Pattern.compile("(\\d+) MiB direct: refused after (\\d+) MiB of (\\d+)");

  @TempDir Path folder;

  @Test
  void aFixedHeapKeepsItsRoomBesideDirectBuffersAndZgcLeavesAsMuchAsG1() {
    String fixed = "-Xms320m -Xmx320m";
    assertKeepsThePromise(
        Jvm.in(folder).inGuest("768"),
        List.of(
            cell("G1", fixed, 200, "tensors"),
            cell("Z", "-Xmx320m", 0, "heap"),
            cell("Parallel", fixed, 0, "heap")));
  }

  @Tag("long")
  @ParameterizedTest
  @MethodSource("jdksAndCollectors")
  void soItIsWithEveryCollectorAndHeapPolicy(String javaHome, String collector) {
    assumeTrue(javaHome != null, "TENSORSCOPE_TEST_JDK names no newer JDK");
    List<String> cells = new ArrayList<>();
    for (String heap : List.of("-Xms192m", "-Xms16m", "-Xms192m -XX:+AlwaysPreTouch")) {
      for (int directMib : List.of(0, 144)) {
        cells.add(cell(collector, heap + " -Xmx192m", directMib, "heap"));
        cells.add(cell(collector, heap + " -Xmx192m", directMib, "tensors"));
      }
    }

    assertKeepsThePromise(Jvm.in(folder).javaHome(Path.of(javaHome)).inGuest("512"), cells);
  }

  static Stream<Arguments> jdksAndCollectors() {
    return Stream.of(System.getProperty("java.home"), Jvm.NEWER_JDK)
        .flatMap(
            jdk ->
                Stream.of("Serial", "Parallel", "G1", "Z", "Shenandoah")
                    .map(collector -> Arguments.of(jdk, collector)));
  }

  private static String cell(String collector, String heap, int directMib, String first) {
    // A concurrent collector on one processor keeps about three quarters of the heap at most. On
    // JDK 25, Serial may keep no more than its old generation, which is two thirds.
    String kept = collector.equals("Serial") ? "0.66" : "0.75";
    return "-XX:+Use%sGC %s -Ddirect=%d -Dfirst=%s -Dkept=%s"
        .formatted(collector, heap, directMib, first, kept);
  }

  private static void assertKeepsThePromise(Jvm guest, List<String> cells) {
    String output = guest.onceWithEach(cells).run(FillBoth.class);
    System.out.println(output);

    List<MatchResult> outcomes = OUTCOME.matcher(output).results().toList();
    assertThat(outcomes).as(output).hasSameSizeAs(cells);
    for (MatchResult outcome : outcomes) {
      double share = Double.parseDouble(outcome.group(2)) / Long.parseLong(outcome.group(3));
      assertThat(share).as(output).isBetween(outcome.group(1).equals("0") ? 0.85 : 0.1, 1.0);
    }
  }

  /** Takes direct buffers, then fills both the heap and the room for tensors. */
  static final class FillBoth {
    private static final int STEP_MIB = 4;
    private static final double HEAP_SHARE = Double.parseDouble(System.getProperty("kept"));

    public static void main(String[] args) {
      int directMib = Integer.getInteger("direct");
      ByteBuffer direct = ByteBuffer.allocateDirect(directMib << 20);
      boolean isHeapFirst = System.getProperty("first").equals("heap");
      if (isHeapFirst) {
        Resident.fillHeap(HEAP_SHARE);
      }
      try (TensorScope scope = TensorScope.open("fill")) {
        int filledMib = fillTensors();
        Resident.fillHeap(HEAP_SHARE);
        // A full collection writes tables that no other does.
        System.gc();
        System.out.printf(
            "%d MiB direct: refused after %d MiB of %d%n",
            directMib, filledMib, TensorMemory.limitBytes() >> 20);
      }
      Reference.reachabilityFence(direct);
    }

    private static int fillTensors() {
      for (int filledMib = 0; ; filledMib += STEP_MIB) {
        try {
          Tensor.ones(UINT8, STEP_MIB << 20);
        } catch (TensorOutOfMemoryException expected) {
          return filledMib;
        }
      }
    }
  }
}
