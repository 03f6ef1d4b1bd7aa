import static io.tensorscope.DType.COMPLEX128;
import static io.tensorscope.DType.FLOAT32;
import static io.tensorscope.DType.UINT8;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tensorscope.Shape;
import io.tensorscope.Tensor;
import io.tensorscope.TensorClosedException;
import io.tensorscope.TensorMemory;
import io.tensorscope.TensorScope;
import io.tensorscope.interop.Segments;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.WeakReference;
import java.nio.channels.FileChannel;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** What {@code SegmentsTest} runs on a newer JDK. */
final class SegmentChecks {
  public static void main(String[] args) throws IOException {
    writesShowOnBothSidesBeyondFourGibibytes();
    anArenaStaysOpenUntilTheLastViewClosesOnAnyThread();
    anAutomaticArenaIsNotCollectedUnderATensor();
    aRefusalSaysWhyAndLeavesTheArenaFreeToClose();
    closingEverythingUnderARunningOpIsSafe();
    System.out.println(TensorMemory.usedBytes() + " bytes in use");
  }

  private static void writesShowOnBothSidesBeyondFourGibibytes() throws IOException {
    long size = 5L << 30;
    try (RandomAccessFile sparse = new RandomAccessFile("sparse", "rw");
        Arena arena = Arena.ofConfined();
        TensorScope small = TensorScope.open("small", 4096)) {
      MemorySegment segment =
          sparse.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, size, arena);
      Tensor x = Segments.wrap(segment, UINT8);
      segment.set(JAVA_BYTE, size - 2, (byte) 200);
      x.setLong(7, -1);

      assertThat(x.size()).isEqualTo(size);
      assertThat(x.getLong(-2)).isEqualTo(200);
      assertThat(segment.get(JAVA_BYTE, size - 1)).isEqualTo((byte) 7);
      assertThat(Segments.wrap(segment.asReadOnly(), FLOAT32, 2, 3).isReadOnly()).isTrue();
      assertThat(Segments.wrap(segment, FLOAT32, Shape.of()).rank()).isZero();
      assertThat(Segments.wrap(MemorySegment.NULL, COMPLEX128).size()).isZero();
    }
  }

  private static void anArenaStaysOpenUntilTheLastViewClosesOnAnyThread() {
    for (Arena arena : List.of(Arena.ofConfined(), Arena.ofShared())) {
      Tensor whole = Segments.wrap(arena.allocateFrom(JAVA_FLOAT, 1, 2, 3), FLOAT32);
      Tensor view = whole.slice("1:");
      whole.close();

      assertThatIllegalStateException().isThrownBy(arena::close);
      assertThat(CompletableFuture.supplyAsync(view::toFloatArray).join()).containsExactly(2, 3);
      CompletableFuture.runAsync(view::close).join();
      arena.close();
    }
  }

  private static void anAutomaticArenaIsNotCollectedUnderATensor() {
    MemorySegment segment = Arena.ofAuto().allocateFrom(JAVA_FLOAT, 5);
    WeakReference<Object> lifetime = new WeakReference<>(segment.scope());
    try (Tensor x = Segments.wrap(segment, FLOAT32)) {
      segment = null;
      System.gc();
      assertThat(lifetime.refersTo(null)).isFalse();
      assertThat(x.getFloat()).isEqualTo(5);
    }
    System.gc();
    assertThat(lifetime.refersTo(null)).isTrue();
  }

  private static void aRefusalSaysWhyAndLeavesTheArenaFreeToClose() {
    MemorySegment segment;
    try (Arena arena = Arena.ofConfined()) {
      segment = arena.allocate(JAVA_FLOAT, 4);
      assertRefused("text", "a java.lang.String is not a MemorySegment");
      assertRefused(MemorySegment.ofArray(new float[1]), "on the Java heap");
      assertRefused(segment.asSlice(1, 4), "must start at a multiple of 4");
      assertRefused(segment.asSlice(0, 6), "6 bytes do not match float32[1]");
      CompletableFuture.runAsync(() -> assertRefused(segment, "another thread")).join();
      try (TensorScope full = TensorScope.open("full", 0)) {
        assertRefused(segment, "cannot allocate");
      }
    }
    assertRefused(segment, "arena is closed");
  }

  private static void assertRefused(Object segment, String cause) {
    assertThatThrownBy(() -> Segments.wrap(segment, FLOAT32))
        .hasMessageStartingWith("Segments.wrap: ")
        .hasMessageContaining(cause);
  }

  /** Memory of this size is unmapped when it is freed, so a late read would kill the process. */
  private static void closingEverythingUnderARunningOpIsSafe() {
    for (int round = 0; round < 10; round++) {
      Arena arena = Arena.ofShared();
      Tensor x = Segments.wrap(arena.allocate(40 << 20, 8), FLOAT32);
      CompletableFuture<Void> started = new CompletableFuture<>();
      CompletableFuture<Void> sums =
          CompletableFuture.runAsync(
              () -> {
                while (true) {
                  x.sum().close();
                  started.complete(null);
                }
              });
      started.join();
      x.close();
      while (arena.scope().isAlive()) {
        try {
          arena.close();
        } catch (IllegalStateException stillInUse) {
          Thread.yield();
        }
      }
      assertThatThrownBy(sums::join).hasCauseInstanceOf(TensorClosedException.class);
    }
  }
}
