package io.tensorscope;

import static io.tensorscope.DType.FLOAT32;
import static io.tensorscope.DType.FLOAT64;
import static io.tensorscope.DType.INT64;
import static io.tensorscope.DType.UINT8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import java.util.Arrays;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(NoLeaks.class)
class TensorRandomTest {
  private final TensorRandom random = TensorRandom.seeded(42);

  /** From {@code Generator(Philox(key=42, counter=[0, 0, call, 0]))}. */
  @Test
  void eachCallIsOneOfNumPysPhiloxStreams() {
    assertThat(random.uniform(FLOAT64, 2).toDoubleArray())
        .containsExactly(0.8201981478608876, 0.18924562408645496);
    assertThat(random.uniform(-2, 3, FLOAT64, 2).toDoubleArray())
        .containsExactly(2.8782138709177865, -0.742435942143616);
    assertThat(random.integers(-5, 1L << 40, INT64, 2).toLongArray())
        .containsExactly(69065314825L, 254221670651L);
  }

  @Test
  void normalValuesHaveTheirMeanAndSpread() {
    Tensor tensor = random.normal(10, 3, FLOAT32, Shape.of(200, 500));
    assertThat(tensor.shape()).isEqualTo(Shape.of(200, 500));
    assertThat(tensor.dtype()).isEqualTo(FLOAT32);
    double[] values = tensor.toDoubleArray();
    assertThat(Arrays.stream(values).average().orElseThrow()).isCloseTo(10, within(0.04));
    assertThat(Arrays.stream(values).map(x -> (x - 10) * (x - 10)).average().orElseThrow())
        .isCloseTo(9, within(0.16));
  }

  @Test
  void aPermutationHoldsEachIndexOnce() {
    long[] ascending = LongStream.range(0, 100).toArray();
    assertThat(random.permutation(100).toLongArray())
        .containsExactlyInAnyOrder(ascending)
        .isNotEqualTo(ascending);
  }

  @Test
  void aFailedCallDoesNotAdvanceTheGenerator() {
    assertThatThrownBy(() -> random.integers(0, 300, UINT8, 2))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessage("integers: 0 up to 300 is out of range for uint8");
    assertThatThrownBy(() -> random.permutation(-1)).isInstanceOf(IllegalArgumentException.class);
    assertThatThrownBy(() -> random.normal(null, 2)).hasMessage("normal: dtype is null");
    try (TensorScope small = TensorScope.open("small", 4096)) {
      assertThatThrownBy(() -> random.uniform(FLOAT32, 1 << 20))
          .isInstanceOf(TensorOutOfMemoryException.class);
    }
    assertThat(random.normal(FLOAT64, 5).toDoubleArray())
        .containsExactly(TensorRandom.seeded(42).normal(FLOAT64, 5).toDoubleArray());
  }

  @Test
  void threadsThatShareAGeneratorUseEachStreamOnce() {
    TensorRandom alone = TensorRandom.seeded(42);
    assertThat(IntStream.range(0, 2000).parallel().mapToDouble(i -> one(random)).sorted().toArray())
        .isEqualTo(IntStream.range(0, 2000).mapToDouble(i -> one(alone)).sorted().toArray());
  }

  private static double one(TensorRandom random) {
    try (Tensor value = random.uniform(FLOAT64)) {
      return value.getDouble();
    }
  }
}
