package io.tensorscope.tests;

import static io.tensorscope.DType.FLOAT32;
import static org.assertj.core.api.Assertions.assertThat;

import io.tensorscope.Tensor;
import io.tensorscope.TensorScope;
import java.nio.file.Path;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.RepetitionInfo;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

/** The process ends with its own exit code, whatever the library is doing. */
@Tag("lifetime")
class ExitTest {
  @RepeatedTest(8)
  void exitingInTheMiddleOfOpsIsClean(RepetitionInfo run, @TempDir Path folder) {
    boolean callsExit = run.getCurrentRepetition() % 4 != 0;
    Jvm jvm = Jvm.in(folder).options("-Dtensorscope.threads=4");

    assertThat(jvm.start(Program.class.getName(), "" + callsExit).awaitExit(callsExit ? 7 : 0))
        .isEqualTo("the hook read 300\n");
  }

  static final class Program {
    private static final Tensor WEIGHTS = Tensor.ones(FLOAT32, 300, 300);

    public static void main(String[] args) throws InterruptedException {
      Runnable hook = () -> System.out.println("the hook read " + step());
      Runtime.getRuntime().addShutdownHook(new Thread(hook));
      CountDownLatch busy = new CountDownLatch(12);
      for (int i = 0; i < 3; i++) {
        Thread thread = new Thread(() -> work(busy));
        thread.setDaemon(true);
        thread.start();
      }
      busy.await();
      if (Boolean.parseBoolean(args[0])) {
        System.exit(7);
      }
    }

    private static void work(CountDownLatch busy) {
      while (step() == 300) {
        busy.countDown();
      }
    }

    private static long step() {
      try (TensorScope scope = TensorScope.open()) {
        return WEIGHTS.matmul(WEIGHTS).sort().getLong(-1, -1);
      }
    }
  }
}
