package io.tensorscope.tests;

import static org.assertj.core.api.Assertions.assertThat;

import io.tensorscope.DType;
import io.tensorscope.Tensor;
import io.tensorscope.TensorMemory;
import io.tensorscope.TensorScope;
import io.tensorscope.io.Npy;
import io.tensorscope.io.Npz;
import io.tensorscope.io.SafeTensors;
import io.tensorscope.onnx.OnnxModel;
import java.io.ByteArrayInputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.Phaser;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("lifetime")
class VirtualThreadsTest {
  @Test
  void readersThatWaitReleaseTheirCarriers(@TempDir Path folder) {
    Path model =
        Jvm.CHECKOUT.resolve("java/core/src/test/resources/io/tensorscope/onnx/affine.onnx");
    Jvm jvm =
        Jvm.in(folder)
            .javaHome(LoadingTest.jdk24OrNewer())
            .options(
                "-Djdk.virtualThreadScheduler.parallelism=2",
                "-Djdk.virtualThreadScheduler.maxPoolSize=2");

    assertThat(jvm.run(Readers.class, model.toString()))
        .isEqualTo("npy: 200\nnpz: 200\nsafetensors: 200\nmodel: 200\n0 bytes left\n");
  }

  /** No read of any stream returns until every reader is waiting in one. */
  static final class Readers {
    private static final int READERS = 200;
    private static final int LENGTH = 50_000;

    interface Check {
      boolean readsRightly(InputStream stream) throws IOException;
    }

    public static void main(String[] args) throws Exception {
      try (Tensor counting = Tensor.arange(DType.INT32, 0, LENGTH, 1)) {
        Npy.write(Path.of("npy"), counting);
        Npz.writeCompressed(Path.of("npz"), Map.of("a", counting));
        SafeTensors.write(Path.of("safetensors"), Map.of("a", counting));
      }
      Files.copy(Path.of(args[0]), Path.of("model"));
      readTogether("npy", stream -> counts(Npy.read(stream)));
      readTogether("npz", stream -> counts(Npz.read(stream).get("a")));
      readTogether("safetensors", stream -> counts(SafeTensors.read(stream).get("a")));
      readTogether(
          "model",
          stream -> {
            try (OnnxModel model = OnnxModel.load(stream)) {
              return model.inputNames().contains("x");
            }
          });
      System.out.println(TensorMemory.usedBytes() + " bytes left");
    }

    private static boolean counts(Tensor tensor) {
      return tensor.sum().getLong() == (long) LENGTH * (LENGTH - 1) / 2;
    }

    private static void readTogether(String file, Check check) throws Exception {
      byte[] bytes = Files.readAllBytes(Path.of(file));
      Phaser allWaiting = new Phaser(READERS);
      Callable<Boolean> reader =
          () -> {
            InputStream slow =
                new FilterInputStream(new ByteArrayInputStream(bytes)) {
                  @Override
                  public int read(byte[] buffer, int offset, int length) throws IOException {
                    allWaiting.arriveAndAwaitAdvance();
                    return super.read(buffer, offset, length);
                  }
                };
            try (TensorScope scope = TensorScope.open()) {
              return check.readsRightly(slow);
            }
          };
      ExecutorService threads =
          (ExecutorService)
              Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
      List<Future<Boolean>> outcomes = new ArrayList<>();
      for (int started = 0; started < READERS; started++) {
        outcomes.add(threads.submit(reader));
      }
      int right = 0;
      for (Future<Boolean> outcome : outcomes) {
        right += outcome.get(2, TimeUnit.MINUTES) ? 1 : 0;
      }
      System.out.println(file + ": " + right);
    }
  }
}
