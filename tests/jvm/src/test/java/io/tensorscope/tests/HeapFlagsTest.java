package io.tensorscope.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tensorscope.DType;
import io.tensorscope.Tensor;
import io.tensorscope.TensorOutOfMemoryException;
import java.io.IOException;
import java.lang.ref.Reference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A copy to a heap that is short gives the typed exception, whatever the JVM's flags. */
@Tag("lifetime")
class HeapFlagsTest {
  private static final String EXIT = "-XX:+ExitOnOutOfMemoryError";
  private static final String ONE_REFUSAL = "copied 20\nHEAP refused 45\ncopied 10\n";

  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(
      strings = {
        EXIT,
        EXIT + " --limit-modules=java.base",
        "-XX:Flags=flags",
        "-XX:VMOptionsFile=options",
        "-XX:+CrashOnOutOfMemoryError -XX:-CreateCoredumpOnCrash --limit-modules=java.base",
        "-XX:OnOutOfMemoryError=true --limit-modules=java.base",
        "-XX:+HeapDumpOnOutOfMemoryError",
        "-XX:+HeapDumpOnOutOfMemoryError --limit-modules=java.base"
      })
  void aRefusedCopySetsNothingOff(String options) throws IOException {
    Files.writeString(folder.resolve("flags"), "+ExitOnOutOfMemoryError\n");
    Files.writeString(folder.resolve("options"), EXIT + "\n");

    assertThat(jvm(options).run(Copies.class, "20", "45", "10")).isEqualTo(ONE_REFUSAL);
  }

  @Test
  void theEnvironmentsOptionsCountUnlessTheyAreOverridden() {
    Jvm exiting = jvm("--limit-modules=java.base").environment("JAVA_TOOL_OPTIONS", EXIT);
    Jvm overridden =
        jvm("-XX:-ExitOnOutOfMemoryError -XX:+UseG1GC").environment("JAVA_TOOL_OPTIONS", EXIT);

    assertThat(exiting.run(Copies.class, "20", "45", "10")).endsWith(ONE_REFUSAL);
    assertThat(overridden.run(Copies.class, "45")).endsWith("copied 45\n");
  }

  @ParameterizedTest
  @CsvSource({"G1, copied 45", "Serial, HEAP refused 45", "Parallel, HEAP refused 45"})
  void withHeapDumpsOnlyACopyThatCannotFitIsRefused(String collector, String outcome) {
    Jvm jvm = jvm("-XX:+HeapDumpOnOutOfMemoryError -XX:+Use" + collector + "GC");

    assertThat(jvm.run(Copies.class, "45", "2")).isEqualTo(outcome + "\ncopied 2\n");
  }

  @ParameterizedTest
  @ValueSource(strings = {"Serial", "Parallel", "G1", "Z", "Shenandoah"})
  void garbageIsNoReasonToRefuseAndNoSizeEndsTheJvm(String collector) throws InterruptedException {
    Jvm jvm = jvm(EXIT + " -XX:+DisableExplicitGC -XX:+Use" + collector + "GC");
    assumeTrue(jvm.starts(), "ZGC does not start under Wine, and some JDKs lack Shenandoah");

    assertThat(jvm.run(Crowded.class)).isEqualTo("copied 16 over garbage\nfound each edge\n");
  }

  @Test
  void aConcurrentExplicitCollectionIsNoReasonToRefuse() {
    Jvm jvm = jvm(EXIT + " -XX:+ExplicitGCInvokesConcurrent -XX:+UseG1GC");

    assertThat(jvm.run(Crowded.class)).isEqualTo("copied 16 over garbage\nfound each edge\n");
  }

  @ParameterizedTest
  @ValueSource(strings = {"Serial", "G1"})
  void aFirstCopyThatJustFitsThrowsNoError(String collector) {
    assertThat(jvm("-XX:+Use" + collector + "GC").run(JustFits.class))
        .matches("(copied|refused), and then copied\n");
  }

  private Jvm jvm(String options) {
    return Jvm.in(folder).options("-Xmx64m").options(options.split(" "));
  }

  /** Keeps copies of the given numbers of mebibytes. */
  static final class Copies {
    public static void main(String[] args) {
      List<byte[]> kept = new ArrayList<>();
      for (String mebibytes : args) {
        try (Tensor x = Tensor.zeros(DType.INT8, Integer.parseInt(mebibytes) << 20)) {
          kept.add(x.toByteArray());
          System.out.println("copied " + (kept.get(kept.size() - 1).length >> 20));
        } catch (TensorOutOfMemoryException e) {
          System.out.println(e.limitKind() + " refused " + (e.requestedBytes() >> 20));
        }
      }
    }
  }

  static final class Crowded {
    private static final List<byte[]> LIVE = new ArrayList<>();

    public static void main(String[] args) {
      Tensor source = Tensor.zeros(DType.INT8, 64 << 20);
      fillTo(44);
      LIVE.clear();
      System.out.println("copied " + (copy(source, 16 << 20) ? 16 : 0) + " over garbage");
      // The largest copy that is allowed is the one most likely to fail.
      for (int mebibytes = 0; mebibytes <= 40; mebibytes += 4) {
        fillTo(mebibytes);
        int bytes = (64 - mebibytes) << 19;
        while (!copy(source, bytes)) {
          bytes -= bytes / 32;
          if (bytes < (64 - mebibytes) << 17) {
            throw new AssertionError("refused " + bytes + " bytes beside " + mebibytes + " MiB");
          }
        }
      }
      System.out.println("found each edge");
    }

    private static void fillTo(int mebibytes) {
      while (LIVE.size() < mebibytes << 7) {
        LIVE.add(new byte[8 << 10]);
      }
    }

    private static boolean copy(Tensor source, int bytes) {
      try (Tensor part = source.slice(":" + bytes)) {
        return part.toByteArray().length == bytes;
      } catch (TensorOutOfMemoryException refused) {
        return false;
      }
    }
  }

  /** Makes its first copy into a heap that is full but for a hole of that size. */
  static final class JustFits {
    private static final int BYTES = 8 << 20;
    private static byte[] placeholder;
    private static Object[] ballast;

    public static void main(String[] args) {
      Tensor source = Tensor.zeros(DType.INT8, BYTES);
      placeholder = new byte[BYTES + 4096];
      try {
        while (true) {
          ballast = new Object[] {ballast, new byte[256]};
        }
      } catch (OutOfMemoryError full) {
        placeholder = null;
      }
      boolean copied = true;
      try {
        Reference.reachabilityFence(source.toByteArray());
      } catch (TensorOutOfMemoryException refused) {
        copied = false;
      }
      ballast = null;
      System.out.print(copied ? "copied" : "refused");
      System.out.println(source.toByteArray().length == BYTES ? ", and then copied" : "");
    }
  }
}
