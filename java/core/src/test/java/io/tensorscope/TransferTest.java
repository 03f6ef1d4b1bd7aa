package io.tensorscope;

import static io.tensorscope.DType.BOOL;
import static io.tensorscope.DType.FLOAT32;
import static io.tensorscope.DType.FLOAT64;
import static io.tensorscope.DType.INT16;
import static io.tensorscope.DType.INT64;
import static io.tensorscope.DType.UINT16;
import static io.tensorscope.Expectations.expect;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.nio.FloatBuffer;
import java.nio.LongBuffer;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Arrays and buffers, on their way in and out. */
@ExtendWith(NoLeaks.class)
class TransferTest {
  /** More elements than pass through a block or a chunk at a time. */
  private static final int MANY = 20_011;

  static Stream<ByteBuffer> buffers() {
    int bytes = 3 + Long.BYTES * MANY + 2;
    return Stream.of(ByteOrder.LITTLE_ENDIAN, ByteOrder.BIG_ENDIAN)
        .flatMap(
            order ->
                Stream.of(
                        ByteBuffer.allocate(bytes),
                        ByteBuffer.allocateDirect(bytes),
                        ByteBuffer.allocate(bytes + 5).slice(5, bytes))
                    .map(buffer -> buffer.order(order).position(3).limit(bytes - 2)));
  }

  @Test
  void chunksOfAViewCountInRowMajorOrderAndLeaveTheRestAlone() {
    Tensor x = Tensor.arange(6).reshape(2, 3);
    float[] array = {-1, -1, -1, -1, -1};
    x.transpose().copyTo(1, array, 1, 3);
    assertThat(array).containsExactly(-1, 3, 1, 4, -1);

    x.transpose().copyFrom(3, new double[] {-1, 40.9, 20.1, -1}, 1, 2);
    expect(x, INT64, x.shape(), 0, 1, 20, 3, 40, 5);
  }

  @ParameterizedTest
  @MethodSource("buffers")
  void aByteBufferIsWrittenAtItsPositionInItsOrder(ByteBuffer buffer) {
    Tensor.arange(MANY + 9).copyTo(7, buffer);

    assertThat(buffer.hasRemaining()).isFalse();
    assertThat(IntStream.range(0, MANY)).allMatch(i -> buffer.getLong(3 + 8 * i) == 7 + i);
    assertThat(buffer.clear().get(2)).isZero();
    assertThat(buffer.getShort(buffer.capacity() - 2)).isZero();
  }

  @ParameterizedTest
  @MethodSource("buffers")
  void aByteBufferIsReadAtItsPositionInItsOrder(ByteBuffer buffer) {
    double[] values = new Random(1).doubles(MANY).toArray();
    buffer.asDoubleBuffer().put(values);
    ByteBuffer readOnly = buffer.asReadOnlyBuffer().order(buffer.order());

    assertThat(Tensor.of(readOnly, FLOAT64).toDoubleArray()).isEqualTo(values);
    expect(Tensor.of(buffer, FLOAT64, 1, 2), FLOAT64, Shape.of(1, 2), values[0], values[1]);
    assertThat(buffer.position()).as("of does not move the position").isEqualTo(3);

    Tensor x = Tensor.zeros(FLOAT64, MANY + 1);
    x.copyFrom(1, buffer);
    assertThat(x.slice("1:").toDoubleArray()).isEqualTo(values);
    assertThat(buffer.hasRemaining()).isFalse();
  }

  @ParameterizedTest
  @MethodSource("buffers")
  void typedViewsOfABufferConvert(ByteBuffer bytes) {
    Tensor x = Tensor.arange(UINT16, 0, MANY, 1);
    for (Buffer view :
        List.of(
            bytes.asFloatBuffer(),
            bytes.asDoubleBuffer(),
            bytes.asLongBuffer(),
            bytes.asIntBuffer(),
            bytes.asShortBuffer(),
            FloatBuffer.allocate(MANY))) {
      Tensor back = Tensor.zeros(FLOAT32, MANY);
      x.copyTo(2, view.limit(MANY).position(2));
      back.copyFrom(2, view.position(2));
      assertThat(back.notEqual(x).nonzero().get(0).toLongArray()).containsExactly(1);
    }
    x.copyTo(300, bytes.asIntBuffer().limit(1));
    assertThat(bytes.getInt(3)).isEqualTo(300);
  }

  @Test
  void aBadRangeOrBufferChangesNothing() {
    Tensor x = Tensor.arange(3);
    ByteBuffer tooLong = ByteBuffer.allocateDirect(32);
    assertThatThrownBy(() -> x.copyFrom(0, tooLong))
        .isInstanceOf(IndexOutOfBoundsException.class)
        .hasMessage("copyFrom: 4 elements from 0 are out of bounds for int64[3], which has 3");
    assertThatThrownBy(() -> x.copyFrom(0, new int[2], 1, 2))
        .hasMessage("copyFrom: 2 elements from 1 exceed an array of 2");
    assertThatThrownBy(() -> x.copyFrom(0, ByteBuffer.allocate(9)))
        .hasMessage("copyFrom: 9 bytes are not a whole number of int64");
    assertThatThrownBy(() -> x.copyTo(0, LongBuffer.allocate(1).asReadOnlyBuffer()))
        .hasMessage("copyTo: the buffer is read-only");
    assertThatThrownBy(() -> x.copyTo(0, CharBuffer.allocate(1)))
        .hasMessageContaining("CharBuffer");
    assertThatThrownBy(() -> Tensor.of(tooLong, INT64, 5))
        .hasMessage("of: 32 bytes do not match int64[5]");
    assertThat(tooLong.position()).isZero();
    expect(x, INT64, 0, 1, 2);
  }

  @Test
  void anyByteButZeroIsTrue() {
    Tensor flags = Tensor.of(new byte[] {0, 2, -1}, BOOL);
    assertThat(flags.toBooleanArray()).containsExactly(false, true, true);
    expect(flags.sum(), INT64, Shape.of(), 2);
  }

  @Test
  void nestedArraysGiveTheirDtypeAndShape() {
    expect(
        Tensor.of(new float[][] {{1, 2, 3}, {4, 5, 6}}), FLOAT32, Shape.of(2, 3), 1, 2, 3, 4, 5, 6);
    expect(
        Tensor.of(new short[][][] {{{1}, {2}}, {{3}, {4}}}), INT16, Shape.of(2, 2, 1), 1, 2, 3, 4);
    expect(Tensor.asarray(new boolean[2][0]), BOOL, Shape.of(2, 0));
    expect(Tensor.of(new long[0][5]), INT64, Shape.of(0, 0));
  }

  @Test
  void aRaggedOrNullRowIsNamedAndLeavesNothingBehind() {
    long before = TensorMemory.usedBytes();
    Map<String, Object[]> bad =
        Map.of(
            "the row at [1] has length 1, but the first has 2", new int[][] {{1, 2}, {3}},
            "the row at [1] has length 1, but the first has 0", new int[][] {{}, {3}},
            "the row at [1, 1] has length 2, but the first has 1",
                new int[][][] {{{1}, {2}}, {{3}, {4, 5}}},
            "the row at [0] is null", new int[2][],
            "the row at [1, 0] is null", new int[][][] {{{1}}, {null}},
            "a java.lang.String is not a primitive number", new String[] {"1"},
            "a char[] is not a primitive number", new char[1][1]);
    bad.forEach(
        (message, rows) ->
            assertThatIllegalArgumentException()
                .isThrownBy(() -> Tensor.of(rows))
                .withMessageStartingWith("of: " + message));
    assertThat(TensorMemory.usedBytes()).isEqualTo(before);
  }
}
