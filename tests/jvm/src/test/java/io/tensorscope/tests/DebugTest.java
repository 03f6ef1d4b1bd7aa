package io.tensorscope.tests;

import static io.tensorscope.DType.UINT8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tensorscope.Tensor;
import io.tensorscope.TensorMemory;
import io.tensorscope.TensorScope;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import javax.management.ObjectName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Leak hunting, and the settings that turn on what is otherwise silent. */
class DebugTest {
  private static final String LINE =
      "io.tensorscope.tests.DebugTest\\$Program.%s\\(DebugTest.java:\\d+\\)";

  @TempDir Path folder;

  @Test
  void debugNamesTheLinesThatMadeAndClosedATensor() {
    String made = "made at " + LINE.formatted("make");

    assertThat(Jvm.in(folder).options("-Dtensorscope.debug=true").run(Program.class))
        .containsPattern("1 tensor, uint8\\[1000] " + made)
        .containsPattern("1.5 KiB  uint8\\[1000] " + made)
        .containsPattern(
            "\\[1000] of .* is closed\n  " + made + "\n  closed at " + LINE.formatted("close"))
        .containsPattern(
            "\\[2000] of .* is closed\n  " + made + "\n  closed at " + LINE.formatted("main"))
        .containsPattern("WARNING: uint8\\[3000], " + made + ", was left to the collector");
  }

  @Test
  void byDefaultNothingIsTracedOrLoggedAndOnlyTheBaseModuleIsNeeded() {
    assertThat(Jvm.in(folder).options("--limit-modules=java.base").run(Program.class))
        .contains("cannot allocate", "is closed")
        .doesNotContain("made at", "closed at", "collector");
  }

  @Test
  void aPropertyRegistersTheBean() {
    assertThat(Jvm.in(folder).options("-Dtensorscope.jmx").run(Bean.class)).isEqualTo("true\n");
    assertThat(Jvm.in(folder).run(Bean.class)).isEqualTo("false\n");
    assertThat(
            Jvm.in(folder).options("-Dtensorscope.jmx=1").start(Bean.class.getName()).awaitExit(1))
        .contains("tensorscope.jmx is \"1\", but must be true or false");
  }

  @Test
  void theLeakAssertionNamesWhatWasLeftOpenAndOnlyThat() {
    try (TensorScope outer = TensorScope.open("outer")) {
      Tensor older = Program.make(1);
      TensorMemory.assertNoLeaks(() -> TensorScope.compute(() -> older.add(1).add(1)).close());

      TensorScope.Action<RuntimeException> leaky =
          () -> {
            Program.make(2);
            Program.make(3).unscope();
            System.gc();
          };
      assertThatThrownBy(() -> TensorMemory.assertNoLeaks(leaky))
          .isInstanceOf(AssertionError.class)
          .hasMessageMatching(
              "2 tensors were left open:\n  uint8\\[2] of scope \"outer\" made at %s\n  unscoped uint8\\[3] made at %<s"
                  .formatted(LINE.formatted("make")));
    }
  }

  static final class Program {
    public static void main(String[] args) {
      Tensor closedByItsScope;
      try (TensorScope scope = TensorScope.open("work", 1 << 20)) {
        Tensor x = make(1000);
        printFailure(() -> make(1 << 21));
        System.out.println(TensorMemory.report());
        close(x);
        printFailure(x::sum);
        closedByItsScope = make(2000);
      }
      printFailure(closedByItsScope::sum);
      make(3000);
      while (TensorMemory.usedBytes() > 0) {
        System.gc();
      }
    }

    static Tensor make(int length) {
      return Tensor.zeros(UINT8, length);
    }

    private static void close(Tensor x) {
      x.close();
    }

    private static void printFailure(Runnable op) {
      try {
        op.run();
      } catch (RuntimeException failure) {
        System.out.println(failure.getMessage());
      }
    }
  }

  static final class Bean {
    public static void main(String[] args) throws Exception {
      TensorMemory.usedBytes();
      ObjectName name = new ObjectName("io.tensorscope:type=TensorMemory");
      System.out.println(ManagementFactory.getPlatformMBeanServer().isRegistered(name));
    }
  }
}
