package io.tensorscope;

import static io.tensorscope.DType.FLOAT64;
import static io.tensorscope.DType.INT64;
import static io.tensorscope.DType.UINT8;
import static io.tensorscope.Expectations.expect;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(NoLeaks.class)
class BatchesTest {
  private static final Batches WHOLE = Batches.ofAtMost(Long.MAX_VALUE);

  /** Squares its rows, and needs a mebibyte for each. */
  private static Tensor square(Tensor slice) {
    Tensor.zeros(UINT8, slice.size() << 20);
    return slice.multiply(slice);
  }

  @Test
  void aRefusedSliceIsHalvedUntilItFits() {
    Tensor batch = Tensor.of(new long[] {0, 1, 2, 3, 4, 5, 6, 7, 8, 9});
    List<String> progress = new ArrayList<>();
    try (TensorScope scope = TensorScope.open("request", 4 << 20)) {
      Batches batches = WHOLE.onProgress((done, total) -> progress.add(done + "/" + total));

      expect(batches.map(batch, BatchesTest::square), INT64, 0, 1, 4, 9, 16, 25, 36, 49, 64, 81);
      assertThat(progress).containsExactly("3/10", "6/10", "9/10", "10/10");
      assertThat(scope.usedBytes()).isLessThan(1024);
    }
  }

  @Test
  void aRowThatCannotFitIsRefusedAndLeavesNothing() {
    Tensor batch = Tensor.of(new long[] {1, 2, 3});
    try (TensorScope scope = TensorScope.open("request", 1 << 20)) {
      assertThatThrownBy(() -> WHOLE.map(batch, BatchesTest::square))
          .isInstanceOf(TensorOutOfMemoryException.class)
          .hasMessageContaining("uint8[1048576]");
      assertThat(scope.usedBytes()).isZero();
    }
  }

  @Test
  void rangesServeSeveralInputs() {
    Tensor a = Tensor.of(new double[] {1, 2, 3, 4, 5, 6}, 3, 2);
    Tensor b = Tensor.of(new double[] {10, 20, 30}, 3, 1);
    Tensor sums =
        Batches.ofAtMost(2).mapRows(3, (start, stop) -> a.add(b).slice(Index.range(start, stop)));

    expect(sums, FLOAT64, Shape.of(3, 2), 11, 12, 23, 24, 35, 36);
  }

  @Test
  void anEmptyBatchHasTheShapeOfItsResults() {
    expect(WHOLE.map(Tensor.zeros(FLOAT64, 0, 2, 3), x -> x.sum(2)), FLOAT64, Shape.of(0, 2));
  }

  @Test
  void otherFailuresAndMisfitResultsAreNotRetried() {
    Tensor batch = Tensor.zeros(FLOAT64, 3);
    IOException failure = new IOException();
    Batches.Work<IOException> failing =
        slice -> {
          throw failure;
        };
    assertThatThrownBy(() -> WHOLE.map(batch, failing)).isSameAs(failure);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> WHOLE.map(batch, Tensor::sum))
        .withMessage("map: a slice of 3 rows gave a result of shape []");
    assertThatIllegalArgumentException()
        .isThrownBy(
            () -> Batches.ofAtMost(2).map(batch, x -> Tensor.zeros(INT64, x.size(), x.size())))
        .withMessageContaining("int64[1, 1], which does not fit the earlier rows of int64[3, 2]");
  }
}
