package io.tensorscope;

import static io.tensorscope.DType.BOOL;
import static io.tensorscope.DType.FLOAT32;
import static io.tensorscope.DType.FLOAT64;
import static io.tensorscope.DType.INT32;
import static io.tensorscope.DType.INT64;
import static io.tensorscope.DType.INT8;
import static io.tensorscope.DType.UINT8;
import static io.tensorscope.Expectations.expect;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** How Java's arguments reach the reductions, whose values the Rust tests check at length. */
@ExtendWith(NoLeaks.class)
class ReductionTest {
  private static Tensor matrix() {
    return Tensor.of(new int[] {3, 9, 0, 5, 1, 60}, 2, 3);
  }

  @Test
  void noAxesMeansAllAndAnEmptyAxesMeansNone() {
    Tensor x = matrix();
    expect(x.sum(), INT64, Shape.of(), 78);
    expect(x.sum(0), INT64, 8, 10, 60);
    expect(x.transpose().sum(-2), INT64, 12, 66);
    expect(x.sum(Axes.of(1).keepDims()), INT64, Shape.of(2, 1), 12, 66);
    expect(x.sum(Axes.all().keepDims()), INT64, Shape.of(1, 1), 78);
    expect(x.sum(Axes.of()), INT64, x.shape(), 3, 9, 0, 5, 1, 60);
  }

  @Test
  void eachReductionHasItsOwnAnswer() {
    Tensor x = matrix();
    expect(x.sum(Axes.of(1), FLOAT32), FLOAT32, 12, 66);
    expect(x.prod(1), INT64, 0, 300);
    expect(x.prod(Axes.of(1), INT8), INT8, 0, 44);
    expect(x.mean(0), FLOAT64, 4, 5, 30);
    expect(x.var(0), FLOAT64, 1, 16, 900);
    expect(x.var(Axes.of(0), 1), FLOAT64, 2, 32, 1800);
    expect(x.std(0), FLOAT64, 1, 4, 30);
    expect(x.std(Axes.of(0), 1.5), FLOAT64, 2, 8, 60);
    expect(x.max(0), INT32, 5, 9, 60);
    expect(x.min(0), INT32, 3, 1, 0);
    expect(x.argmax(1), INT64, 1, 2);
    expect(x.transpose().argmin(), INT64, Shape.of(), 4);
    expect(x.all(0), BOOL, 1, 1, 0);
    expect(x.any(0), BOOL, 1, 1, 1);
    expect(x.countNonzero(1), INT64, 2, 3);
  }

  @Test
  void runningTotalsAndDifferencesTakeEveryArgument() {
    Tensor x = matrix();
    Tensor vector = Tensor.of(new float[] {2, 3, 7});
    expect(vector.cumulativeSum(), FLOAT32, 2, 5, 12);
    expect(vector.cumulativeSum(0, INT8, true), INT8, 0, 2, 5, 12);
    expect(x.cumulativeSum(0), INT64, x.shape(), 3, 9, 0, 8, 10, 60);
    expect(vector.cumulativeProd(), FLOAT32, 2, 6, 42);
    expect(vector.cumulativeProd(-1, null, true), FLOAT32, 1, 2, 6, 42);
    expect(x.cumulativeProd(1), INT64, x.shape(), 3, 27, 0, 5, 5, 300);
    expect(x.diff(), INT32, Shape.of(2, 2), 6, -9, -4, 59);
    expect(vector.diff(2), FLOAT32, 3);
    expect(vector.diff(1, 0, Tensor.scalar(0.5), vector), FLOAT64, 1.5, 1, 4, -5, 1, 4);
  }

  @Test
  void countsAndIndicesPass32Bits() {
    long size = (1L << 31) + 16;
    Tensor rows = Tensor.of(new byte[] {0, 1}, UINT8, 2, 1).broadcastTo(2, size);
    assertThat(rows.sum().getLong()).isEqualTo(size);
    assertThat(rows.argmax().getLong()).isEqualTo(size);
  }

  @Test
  void badArgumentsNameTheOp() {
    Tensor x = matrix();
    assertThatIllegalArgumentException()
        .isThrownBy(() -> x.countNonzero(2))
        .withMessage("countNonzero: axis 2 is out of range for rank 2");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> x.mean(new int[1000]))
        .withMessage("mean: axis 0 is repeated");
    assertThatIllegalArgumentException()
        .isThrownBy(x::cumulativeSum)
        .withMessage("cumulativeSum: int32[2, 3] has several axes, so one must be named");
    assertThatNullPointerException()
        .isThrownBy(() -> x.max((int[]) null))
        .withMessage("max: axes is null");
  }
}
