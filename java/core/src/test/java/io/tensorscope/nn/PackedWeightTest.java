package io.tensorscope.nn;

import static io.tensorscope.DType.BFLOAT16;
import static io.tensorscope.DType.FLOAT32;
import static io.tensorscope.DType.FLOAT64;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tensorscope.NoLeaks;
import io.tensorscope.Shape;
import io.tensorscope.Tensor;
import io.tensorscope.TensorClosedException;
import io.tensorscope.TensorOutOfMemoryException;
import io.tensorscope.TensorScope;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Who pays for a packed weight, and when it is freed. {@code ./dev nn} checks its values. */
@ExtendWith(NoLeaks.class)
class PackedWeightTest {
  private static final QuantizationOptions FOUR_BITS = QuantizationOptions.bits(4);

  /** Fifteens, which every kind of packing keeps exactly. */
  private static Tensor weight(int outputs, int inputs) {
    return Tensor.scalar(15f).broadcastTo(outputs, inputs);
  }

  @Test
  void itIsACopy() {
    Tensor weight = Tensor.of(new float[] {1, 0, 0, 1, 1, 1}, 3, 2);
    PackedWeight packed = PackedWeight.of(weight);
    weight.fill(0);
    weight.close();
    Tensor y = Nn.linear(Tensor.of(new float[] {2, 3}), packed, Tensor.of(new float[] {0, 0, 10}));
    assertThat(y.toFloatArray()).containsExactly(2, 3, 15);
    assertThat(packed.shape()).isEqualTo(Shape.of(3, 2));
  }

  @Test
  void itIsChargedAtItsOwnWidth() {
    Tensor weight = weight(1024, 1024);
    Tensor halves = weight.astype(BFLOAT16);
    assertBitsEach(32, () -> PackedWeight.of(weight));
    assertBitsEach(16, () -> PackedWeight.of(halves));
    assertBitsEach(9.5, () -> PackedWeight.of(weight, QuantizationOptions.bits(8)));
    assertBitsEach(5.5, () -> PackedWeight.of(weight, FOUR_BITS));
    assertBitsEach(4.375, () -> PackedWeight.of(weight, FOUR_BITS.blockSize(128)));
  }

  private static void assertBitsEach(double bits, Runnable pack) {
    try (TensorScope scope = TensorScope.open()) {
      pack.run();
      long bytes = (long) (bits * 1024 * 1024 / 8);
      assertThat(List.of(scope.usedBytes(), scope.peakBytes()))
          .allSatisfy(charged -> assertThat(charged).isBetween(bytes, bytes + 70_000));
    }
  }

  @Test
  void oneThatDoesNotFitIsRefusedAndLeavesNothing() {
    Tensor weight = weight(1 << 20, 1 << 20);
    try (TensorScope scope = TensorScope.open("small", 1 << 20)) {
      assertThatThrownBy(() -> PackedWeight.of(weight, FOUR_BITS))
          .isInstanceOf(TensorOutOfMemoryException.class)
          .hasMessageContainingAll("PackedWeight.of", "a packed weight", "small");
      assertThat(scope.usedBytes()).isZero();
    }
  }

  @Test
  void itIsClosedWithItsScopeUnlessItMoves() {
    PackedWeight lost;
    PackedWeight kept;
    PackedWeight unscoped;
    try (TensorScope scope = TensorScope.open()) {
      lost = PackedWeight.of(weight(3, 16), FOUR_BITS);
      kept = PackedWeight.of(weight(3, 16)).moveToParent();
      unscoped = PackedWeight.of(weight(3, 16)).unscope();
    }
    Tensor x = Tensor.ones(FLOAT32, 16);
    assertThatThrownBy(() -> Nn.linear(x, lost))
        .isInstanceOf(TensorClosedException.class)
        .hasMessage("linear: packed weight float32[3, 16] in 4 bits in blocks of 32 is closed");
    assertThat(Nn.linear(x, kept).toFloatArray()).containsOnly(240);
    assertThat(Nn.linear(x, unscoped).toFloatArray()).containsOnly(240);
    unscoped.close();
    assertThat(List.of(lost.isClosed(), kept.isClosed(), unscoped.isClosed()))
        .containsExactly(true, false, true);
  }

  @Test
  void threadsShareOneAndItMayBeClosedUnderThem() throws Exception {
    ExecutorService threads = Executors.newFixedThreadPool(4);
    try (TensorScope weights = TensorScope.create("weights")) {
      PackedWeight packed = PackedWeight.of(weight(256, 256), FOUR_BITS).moveTo(weights);
      List<Callable<Boolean>> requests =
          IntStream.range(0, 200).mapToObj(number -> request(packed, number)).toList();
      int answered = 0;
      for (Future<Boolean> answer : threads.invokeAll(requests)) {
        answered += answer.get() ? 1 : 0;
      }
      assertThat(answered).isBetween(90, 199);
      assertThat(weights.usedBytes()).isZero();
    } finally {
      threads.shutdown();
    }
  }

  /** Says whether the weight was still open. The hundredth request closes it. */
  private static Callable<Boolean> request(PackedWeight packed, int number) {
    return () -> {
      if (number == 100) {
        packed.close();
      }
      try (TensorScope scope = TensorScope.open("request")) {
        Tensor x = Tensor.scalar((float) number).broadcastTo(1 + number % 9, 256);
        assertThat(Nn.linear(x, packed).toFloatArray()).containsOnly(number * 15f * 256);
        return true;
      } catch (TensorClosedException closed) {
        return false;
      }
    };
  }

  @Test
  void mistakesAreNamed() {
    PackedWeight packed = PackedWeight.of(weight(3, 16), FOUR_BITS);
    assertThatThrownBy(() -> Nn.linear(Tensor.ones(FLOAT32, 2, 3), packed))
        .hasMessage("linear: the input, [2, 3], must end in the 16 inputs of the weight, [3, 16]");
    assertThatThrownBy(() -> Nn.linear(Tensor.ones(FLOAT64, 16), packed))
        .hasMessageContaining("float64[16], does not suit this weight; convert it to float32");
    assertThatThrownBy(() -> PackedWeight.of(Tensor.ones(FLOAT32, 16)))
        .hasMessage("PackedWeight.of: the weight, float32[16], must be [outputs, inputs]");
    assertThatThrownBy(() -> PackedWeight.of(Tensor.of(new float[] {0, 1 / 0f}, 1, 2), FOUR_BITS))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining("at [0, 1] it is not finite");
    assertThatThrownBy(() -> PackedWeight.of(null)).hasMessageContaining("weight");
  }
}
