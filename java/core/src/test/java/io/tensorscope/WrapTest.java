package io.tensorscope;

import static io.tensorscope.DType.FLOAT32;
import static io.tensorscope.DType.UINT8;
import static io.tensorscope.Expectations.expect;
import static java.nio.ByteOrder.nativeOrder;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(NoLeaks.class)
class WrapTest {
  private static ByteBuffer floats(float... values) {
    ByteBuffer buffer = ByteBuffer.allocateDirect(4 * values.length).order(nativeOrder());
    buffer.asFloatBuffer().put(values);
    return buffer;
  }

  @Test
  void writesShowOnBothSidesFromThePosition() {
    ByteBuffer buffer = floats(0, 1, 2, 3, 4, 5).position(4);
    Tensor shared = Tensor.wrap(buffer, FLOAT32, 2, 2);
    shared.setDouble(-1, 0, 0);
    buffer.putFloat(16, -4);

    expect(shared, FLOAT32, Shape.of(2, 2), -1, 2, 3, -4);
    assertThat(buffer.getFloat()).isEqualTo(-1);
    expect(Tensor.wrap(buffer, FLOAT32), FLOAT32, 2, 3, -4, 5);
    expect(Tensor.wrap(floats(), FLOAT32), FLOAT32);
  }

  @Test
  void twoTensorsOverOneBufferOverlapAsIfCopiedFirst() {
    ByteBuffer buffer = floats(1, 2, 3, 4);
    Tensor head = Tensor.wrap(buffer, FLOAT32, 3);
    Tensor.wrap(buffer.position(4), FLOAT32).addInPlace(head);

    expect(Tensor.wrap(buffer.position(0), FLOAT32), FLOAT32, 1, 3, 5, 7);
  }

  @Test
  void onlyItsBookkeepingIsCharged() {
    try (TensorScope small = TensorScope.open("small", 1024)) {
      assertThat(Tensor.wrap(ByteBuffer.allocateDirect(1 << 20), UINT8).size()).isEqualTo(1 << 20);
    }
  }

  @Test
  void aReadOnlyBufferGivesAReadOnlyTensor() {
    Tensor shared = Tensor.wrap(floats(1).asReadOnlyBuffer().order(nativeOrder()), FLOAT32);

    assertThatThrownBy(() -> shared.fill(0)).isInstanceOf(UnsupportedOperationException.class);
    expect(shared, FLOAT32, 1);
  }

  @Test
  void aViewKeepsTheBufferAliveUntilItCloses() {
    ByteBuffer buffer = floats(1, 2);
    WeakReference<ByteBuffer> watched = new WeakReference<>(buffer);
    Tensor whole = Tensor.wrap(buffer, FLOAT32);
    Tensor view = whole.slice("1:");
    whole.close();
    buffer = null;

    System.gc();
    assertThat(watched.refersTo(null)).isFalse();
    expect(view, FLOAT32, 2);
    view.close();
    System.gc();
    assertThat(watched.refersTo(null)).isTrue();
  }

  @Test
  void whatCannotBeSharedIsRefusedWithTheReason() {
    ByteOrder foreign =
        nativeOrder() == ByteOrder.BIG_ENDIAN ? ByteOrder.LITTLE_ENDIAN : ByteOrder.BIG_ENDIAN;
    assertRefused(ByteBuffer.allocate(8).order(nativeOrder()), "heap");
    assertRefused(floats(1, 2).order(foreign), "byte order");
    assertRefused(floats(1, 2).position(1), "multiple of 4");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Tensor.wrap(floats(1, 2).limit(4), FLOAT32, 2))
        .withMessage("wrap: 4 bytes do not match float32[2]");
  }

  @Test
  void aBufferThatOnlySaysThatItIsBigEndianIsToldToSayOtherwiseBeforeAllElse() {
    // A slice forgets the byte order, as the buffers of Arrow and of a MemorySegment do.
    for (ByteBuffer mislabelled : List.of(floats(1, 2).slice(), ByteBuffer.allocate(8))) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> Tensor.wrap(mislabelled, FLOAT32))
          .withMessageMatching("(?s).*order\\(ByteOrder.nativeOrder\\(\\)\\).*Tensor.of.*");
    }
    expect(Tensor.wrap(floats(1, 2).slice().order(nativeOrder()), FLOAT32), FLOAT32, 1, 2);
  }

  private static void assertRefused(ByteBuffer buffer, String reason) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Tensor.wrap(buffer, FLOAT32, 1))
        .withMessageContainingAll("wrap:", reason, "Tensor.of");
  }
}
