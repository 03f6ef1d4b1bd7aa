package io.tensorscope.io;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tensorscope.DType;
import io.tensorscope.ScopeOptions;
import io.tensorscope.Tensor;
import io.tensorscope.TensorClosedException;
import io.tensorscope.TensorInterruptedException;
import io.tensorscope.TensorMemory;
import io.tensorscope.TensorScope;
import io.tensorscope.onnx.OnnxModel;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.IntConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What a stream's own code sees, and may do, while it is being read. */
class StreamsTest extends FileTestBase {
  private static final int MEBIBYTE = 1 << 20;

  enum Format {
    NPY,
    NPZ,
    SAFETENSORS,
    MODEL
  }

  @ParameterizedTest
  @EnumSource
  void noNativeFrameIsBelowARead(Format format) throws IOException {
    List<String> below = new ArrayList<>();
    IntConsumer look =
        position ->
            StackWalker.getInstance()
                .forEach(frame -> below.add(frame.isNativeMethod() ? frame.toString() : "Java"));

    read(format, watched(bytesOf(format), look));

    assertThat(below).contains("Java").noneMatch(frame -> frame.contains("tensorscope"));
  }

  @ParameterizedTest
  @EnumSource
  void anErrorAtAnyReadComesThroughAndLeavesNothing(Format format) throws IOException {
    byte[] bytes = bytesOf(format);
    long before = TensorMemory.usedBytes();
    List<Integer> positions = new ArrayList<>();
    read(format, watched(bytes, positions::add));

    Error thrown = new Error("the stream's own");
    for (int failing : positions) {
      IntConsumer fail =
          position -> {
            if (position == failing) {
              throw thrown;
            }
          };
      assertThatThrownBy(() -> read(format, watched(bytes, fail))).isSameAs(thrown);
      assertThat(TensorMemory.usedBytes()).isLessThanOrEqualTo(before);
    }
    assertThat(positions).hasSizeGreaterThan(1);
  }

  @Test
  void theTensorIsChargedAsItArrivesAndLittleElseIs() throws IOException {
    byte[] bytes = bytesOf(Format.NPY);
    List<Long> charged = new ArrayList<>();
    try (TensorScope scope = TensorScope.open("tight", MEBIBYTE + 8192)) {
      Npy.read(watched(bytes, position -> charged.add(scope.usedBytes())));
    }

    assertThat(charged.get(charged.size() - 1)).isGreaterThan(MEBIBYTE);
  }

  @Test
  void closingTheScopeFreesAHalfReadTensorAtOnceAndEndsTheRead() throws IOException {
    byte[] bytes = bytesOf(Format.NPY);
    long before = TensorMemory.usedBytes();
    TensorScope scope = TensorScope.open("request");
    InputStream stream =
        watched(
            bytes,
            position -> {
              if (position > MEBIBYTE / 2) {
                scope.close();
                assertThat(TensorMemory.usedBytes()).isLessThanOrEqualTo(before);
              }
            });

    assertThatThrownBy(() -> Npy.read(stream))
        .isInstanceOf(TensorClosedException.class)
        .hasMessageContaining("Npy.read: scope \"request\" is closed");
    assertThat(stream.available()).isPositive();
  }

  @Test
  void anInterruptEndsAReadOnlyInAScopeThatAsks() throws IOException {
    byte[] bytes = bytesOf(Format.NPY);
    IntConsumer interrupt = position -> Thread.currentThread().interrupt();
    try {
      assertThat(Npy.read(watched(bytes, interrupt)).size()).isEqualTo(MEBIBYTE);
      assertThat(Thread.interrupted()).isTrue();
      try (TensorScope scope = TensorScope.open(ScopeOptions.named("request").interruptible())) {
        assertThatThrownBy(() -> Npy.read(watched(bytes, interrupt)))
            .isInstanceOf(TensorInterruptedException.class);
        assertThat(scope.usedBytes()).isZero();
      }
    } finally {
      Thread.interrupted();
    }
  }

  @Test
  void aStreamMayOpenAScopeAndReadAnother() throws IOException {
    Npy.write(file, grid());
    byte[] bytes = Files.readAllBytes(file);
    List<TensorScope> opened = new ArrayList<>();
    InputStream stream =
        new ByteArrayInputStream(bytes) {
          @Override
          public synchronized int read(byte[] buffer, int offset, int length) {
            opened.add(TensorScope.open());
            try {
              assertGrid(Npy.read(new ByteArrayInputStream(bytes)));
            } catch (IOException e) {
              throw new AssertionError(e);
            }
            return super.read(buffer, offset, length);
          }
        };

    Tensor tensor = Npy.read(stream);
    opened.forEach(TensorScope::close);

    assertGrid(tensor);
  }

  @Test
  void aStreamThatClaimsTooMuchIsRefused() {
    InputStream boastful =
        new ByteArrayInputStream(new byte[0]) {
          @Override
          public synchronized int read(byte[] buffer, int offset, int length) {
            return length + 1;
          }
        };

    assertThatThrownBy(() -> Npy.read(boastful))
        .isInstanceOf(IllegalStateException.class)
        .hasMessage("Npy.read: the stream claims 9 bytes of 8");
  }

  private byte[] bytesOf(Format format) throws IOException {
    try (Tensor tensor = Tensor.ones(DType.INT8, MEBIBYTE);
        InputStream model = OnnxModel.class.getResourceAsStream("affine.onnx")) {
      switch (format) {
        case NPY -> Npy.write(file, tensor);
        case NPZ -> Npz.writeCompressed(file, Map.of("a", tensor, "b", tensor));
        case SAFETENSORS -> SafeTensors.write(file, Map.of("a", tensor, "b", tensor));
        default -> Files.copy(model, file);
      }
    }
    return Files.readAllBytes(file);
  }

  private static void read(Format format, InputStream stream) throws IOException {
    switch (format) {
      case NPY -> Npy.read(stream).close();
      case NPZ -> Npz.read(stream).values().forEach(Tensor::close);
      case SAFETENSORS -> SafeTensors.read(stream).values().forEach(Tensor::close);
      default -> OnnxModel.load(stream).close();
    }
  }

  /** A stream that gives {@code watcher} its position before each read. */
  private static InputStream watched(byte[] bytes, IntConsumer watcher) {
    return new ByteArrayInputStream(bytes) {
      @Override
      public synchronized int read(byte[] buffer, int offset, int length) {
        watcher.accept(pos);
        return super.read(buffer, offset, length);
      }
    };
  }
}
