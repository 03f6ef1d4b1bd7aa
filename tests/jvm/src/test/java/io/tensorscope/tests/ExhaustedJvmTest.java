package io.tensorscope.tests;

import static io.tensorscope.DType.FLOAT32;
import static org.assertj.core.api.Assertions.assertThat;

import io.tensorscope.Tensor;
import io.tensorscope.TensorMemory;
import io.tensorscope.TensorScope;
import java.nio.file.Path;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** With the Java stack or heap nearly full, a call gives a throwable, and the next one works. */
@Tag("lifetime")
class ExhaustedJvmTest {
  @ParameterizedTest
  @CsvSource({"stack, StackOverflowError", "heap, OutOfMemoryError"})
  void callsFailWithThrowablesAndLeaveNothing(String what, String error, @TempDir Path folder) {
    Jvm jvm = Jvm.in(folder).options("-Xmx6m", "-Xss512k", "-XX:+UseSerialGC");

    assertThat(jvm.run(Program.class, what))
        .contains(error, "TensorOutOfMemoryException", "IllegalArgumentException")
        .doesNotContain("AssertionError")
        .endsWith("then read 6, with 0 bytes left\n");
  }

  static final class Program {
    private static final Class<?>[] SEEN = new Class<?>[16];
    private static final int KINDS_OF_CALL = 6;
    private static Tensor x;
    private static Object[] ballast;
    private static int callsLeft;

    public static void main(String[] args) {
      try (TensorScope scope = TensorScope.open("work", 8 << 20)) {
        x = Tensor.ones(FLOAT32, 2, 3);
        // The JVM never retries a class whose initialiser failed, so each is loaded beforehand.
        callEverything();
        if (args[0].equals("stack")) {
          callsLeft = 3000;
          descend();
        } else {
          starve();
        }
      }
      Set<String> names = new TreeSet<>();
      for (int i = 0; SEEN[i] != null; i++) {
        names.add(SEEN[i].getSimpleName());
      }
      System.out.println(names);
      long left = TensorMemory.usedBytes();
      long sum = Tensor.ones(FLOAT32, 2, 3).sum().getLong();
      System.out.println("then read " + sum + ", with " + left + " bytes left");
    }

    /** Makes the calls at each of the deepest frames, so the stack ends at every point in them. */
    private static void descend() {
      try {
        descend();
      } catch (StackOverflowError bottom) {
        // The calls start here.
      }
      if (callsLeft-- > 0) {
        callEverything();
      }
    }

    /** Makes the calls as the heap goes from full to having a little room. */
    private static void starve() {
      for (int room = 0; room < 40; room++) {
        try {
          while (true) {
            ballast = new Object[] {ballast};
          }
        } catch (OutOfMemoryError full) {
          for (int freed = 0; freed < room * room / 4; freed++) {
            ballast = (Object[]) ballast[0];
          }
          callEverything();
        }
      }
      ballast = null;
    }

    private static void callEverything() {
      for (int kind = 0; kind < KINDS_OF_CALL; kind++) {
        try {
          call(kind);
        } catch (RuntimeException | Error thrown) {
          int slot = 0;
          while (SEEN[slot] != null && SEEN[slot] != thrown.getClass()) {
            slot++;
          }
          SEEN[slot] = thrown.getClass();
        }
      }
    }

    private static void call(int kind) {
      switch (kind) {
        case 0 -> Tensor.zeros(FLOAT32, 1 << 30);
        case 1 -> x.matmul(x);
        case 2 -> x.topK(2).values().close();
        case 3 -> x.toString();
        case 4 -> TensorScope.open("inner").close();
        default -> {
          if (x.transpose().sum(0).toFloatArray()[1] != 3) {
            throw new AssertionError();
          }
        }
      }
    }
  }
}
