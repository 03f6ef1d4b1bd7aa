package io.tensorscope.tests;

import static io.tensorscope.DType.UINT8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tensorscope.ScopeOptions;
import io.tensorscope.Tensor;
import io.tensorscope.TensorMemory;
import io.tensorscope.TensorOutOfMemoryException;
import io.tensorscope.TensorScope;
import io.tensorscope.onnx.OnnxModel;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** When an op that lacks memory asks for a collection, and when it does not. */
@Tag("lifetime")
class GarbageTest {
  private static final int MIB = 1 << 20;

  @TempDir Path folder;

  /** The young generation is so large that only a request causes a collection. */
  private String run(Class<?> main, String... arguments) {
    return Jvm.in(folder)
        .options("-XX:+UseSerialGC", "-Xms512m", "-Xmn400m", "-Dtensorscope.memory.limit=300m")
        .options(main == Logging.class ? new String[] {"-Dtensorscope.debug"} : new String[0])
        .run(main, arguments);
  }

  @Test
  void aFruitlessCollectionIsNotSoonRepeatedButNewGarbageIsFound() {
    assertThat(run(LiveWeights.class))
        .isEqualTo(
            """
            at most 2 collections, and 1 for each second
            new garbage is collected at once
            and so is that which takes the weights' place
            dropped weights are collected after the pause
            """);
  }

  @ParameterizedTest
  @ValueSource(strings = {"model", "scope", "child", "reservation", "thread"})
  void whatIsDroppedIsCollected(String kind) throws IOException {
    Files.write(folder.resolve("large.onnx"), kind.equals("model") ? model(86 * MIB) : new byte[0]);
    assertThat(run(Dropping.class, kind)).isEqualTo("12 loaded\n");
  }

  @Test
  void scopesThatAreKnownToBeInUsePromptNoCollection() {
    assertThat(run(LiveScopes.class)).isEqualTo("0 collections\n");
  }

  @Test
  void aLogHandlerRunsUnderNoNativeCallOrLock() {
    assertThat(run(Logging.class)).isEqualTo("FINE: free\nWARNING: free\nWARNING: free\n");
  }

  /** An ONNX file whose only output is a weight of this many bytes. */
  private static byte[] model(int bytes) {
    byte[] name = "w".getBytes(StandardCharsets.UTF_8);
    byte[] weight = join(number(1, bytes), number(2, 2), field(8, name), field(9, new byte[bytes]));
    byte[] output = join(field(1, name), field(2, field(1, number(1, 2))));
    byte[] graph = join(field(5, weight), field(12, output));
    return join(number(1, 8), field(7, graph), field(8, number(2, 18)));
  }

  private static byte[] number(int field, int value) {
    return join(varint(field << 3), varint(value));
  }

  private static byte[] field(int field, byte[] content) {
    return join(varint(field << 3 | 2), varint(content.length), content);
  }

  private static byte[] varint(int value) {
    return value < 128
        ? new byte[] {(byte) value}
        : join(new byte[] {(byte) (value | 128)}, varint(value >> 7));
  }

  private static byte[] join(byte[]... parts) {
    ByteArrayOutputStream joined = new ByteArrayOutputStream();
    List.of(parts).forEach(joined::writeBytes);
    return joined.toByteArray();
  }

  private static Tensor mebibytes(long count) {
    return Tensor.zeros(UINT8, count * MIB);
  }

  private static boolean fits(long mebibytes) {
    try (Tensor tensor = mebibytes(mebibytes)) {
      return true;
    } catch (TensorOutOfMemoryException refused) {
      return false;
    }
  }

  private static void refuse(int times) {
    for (int i = 0; i < times; i++) {
      if (fits(150)) {
        throw new AssertionError("it fits");
      }
    }
  }

  private static long collections() {
    return ManagementFactory.getGarbageCollectorMXBeans().stream()
        .mapToLong(GarbageCollectorMXBean::getCollectionCount)
        .sum();
  }

  static final class LiveWeights {
    private static Tensor weights;

    public static void main(String[] args) throws InterruptedException {
      weights = mebibytes(200);
      long start = System.nanoTime();
      for (int i = 0; i < 10; i++) {
        weights.slice("1:");
        refuse(1);
      }
      long allowed = 2 + (System.nanoTime() - start) / 1_000_000_000;
      long count = collections();
      System.out.println(count <= allowed ? "at most 2 collections, and 1 for each second" : count);

      for (int i = 0; i < 10; i++) {
        mebibytes(60);
      }
      System.out.println("new garbage is collected at once");

      refuse(3);
      weights.close();
      mebibytes(200);
      weights = mebibytes(200);
      System.out.println("and so is that which takes the weights' place");

      refuse(3);
      weights = null;
      while (!fits(150)) {
        Thread.sleep(50);
      }
      System.out.println("dropped weights are collected after the pause");
    }
  }

  static final class Dropping {
    public static void main(String[] args) throws Exception {
      int loaded = 0;
      while (loaded < 12 && load(args[0])) {
        loaded++;
      }
      System.out.println(loaded + " loaded");
    }

    private static boolean load(String kind) throws Exception {
      ScopeOptions options = ScopeOptions.named(kind);
      List<Tensor> made = new ArrayList<>();
      switch (kind) {
        case "model" -> OnnxModel.load(Path.of("large.onnx"));
        case "scope" -> TensorScope.create().runInside(() -> mebibytes(86));
        case "child" ->
            TensorScope.create(options.parent(TensorScope.create())).runInside(() -> mebibytes(86));
        case "reservation" -> TensorScope.create(options.reserve(86 * MIB, Duration.ZERO));
        default -> {
          Thread thread =
              new Thread(
                  () -> {
                    TensorScope.open(options);
                    made.add(mebibytes(86));
                  });
          thread.start();
          thread.join();
          return !made.isEmpty();
        }
      }
      return true;
    }
  }

  static final class LiveScopes {
    public static void main(String[] args) throws InterruptedException {
      try (TensorScope opened = TensorScope.open()) {
        mebibytes(200);
        Thread other = new Thread(() -> refuse(3));
        other.start();
        other.join();
      }
      try (TensorScope created = TensorScope.create()) {
        created.runInside(() -> mebibytes(200));
        created.runInside(() -> TensorScope.compute(() -> fits(150) ? mebibytes(300) : null));
      }
      System.out.println(collections() + " collections");
    }
  }

  static final class Logging extends Handler {
    private static final Logger LOG = Logger.getLogger("io.tensorscope");

    public static void main(String[] args) {
      LOG.setLevel(Level.ALL);
      LOG.setUseParentHandlers(false);
      LOG.addHandler(new Logging());
      try (TensorScope scope =
          TensorScope.open(ScopeOptions.named("big").limit(MIB).spillTo(Path.of(".")))) {
        mebibytes(2);
      }
      // The first is found by an op that lacks memory, and the second in passing.
      mebibytes(200);
      mebibytes(200);
      while (TensorMemory.usedBytes() > 0) {
        System.gc();
      }
    }

    @Override
    public void publish(LogRecord record) {
      long[] self = {Thread.currentThread().getId()};
      var info = ManagementFactory.getThreadMXBean().getThreadInfo(self, true, false)[0];
      boolean isFree = info.getLockedMonitors().length == 0;
      for (StackTraceElement frame : info.getStackTrace()) {
        isFree &= !(frame.isNativeMethod() && frame.getClassName().startsWith("io.tensorscope."));
      }
      System.out.println(record.getLevel() + (isFree ? ": free" : ": held"));
      throw new IllegalStateException("a broken handler fails no op");
    }

    @Override
    public void flush() {}

    @Override
    public void close() {}
  }
}
