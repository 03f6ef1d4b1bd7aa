package io.tensorscope;

import static io.tensorscope.DType.BOOL;
import static io.tensorscope.DType.FLOAT32;
import static io.tensorscope.DType.FLOAT64;
import static io.tensorscope.DType.INT32;
import static io.tensorscope.DType.INT64;
import static io.tensorscope.Expectations.expect;
import static io.tensorscope.SearchSide.RIGHT;
import static java.lang.Float.NaN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** How Java's arguments reach the ordering ops, whose values the Rust tests check at length. */
@ExtendWith(NoLeaks.class)
class OrderingTest {
  @Test
  void sortsPutNanLastAndTopKPutsItFirst() {
    Tensor x = Tensor.of(new float[] {2, NaN, 7, 2, -1});
    expect(x.sort(), FLOAT32, -1, 2, 2, 7, NaN);
    expect(x.sort(0, true), FLOAT32, 7, 2, 2, -1, NaN);
    expect(x.argsort(), INT64, 4, 0, 3, 2, 1);
    expect(x.argsort(0, true), INT64, 2, 0, 3, 4, 1);
    expect(x.topK(3).values(), FLOAT32, NaN, 7, 2);
    expect(x.topK(3).indices(), INT64, 1, 2, 0);
    expect(x.topK(2, 0, false).indices(), INT64, 4, 0);
  }

  @Test
  void theLastAxisIsTheDefault() {
    Tensor x = Tensor.of(new int[] {4, 3, 1, 2}, 2, 2);
    expect(x.sort(), INT32, x.shape(), 3, 4, 1, 2);
    expect(x.sort(0), INT32, x.shape(), 1, 2, 4, 3);
    expect(x.argsort(), INT64, x.shape(), 1, 0, 0, 1);
    expect(x.argsort(0), INT64, x.shape(), 1, 1, 0, 0);
    expect(x.topK(1).values(), INT32, Shape.of(2, 1), 4, 2);
    expect(x.topK(1, 0).values(), INT32, Shape.of(1, 2), 4, 3);
  }

  @Test
  void searchesTakeASideASorterOrAScalar() {
    Tensor x = Tensor.of(new int[] {5, 1, 5, 3});
    Tensor values = Tensor.of(new double[] {5, 2.5});
    expect(x.sort().searchsorted(values), INT64, 2, 1);
    expect(x.searchsorted(values, RIGHT, x.argsort()), INT64, 4, 1);
    expect(x.sort().searchsorted(3), INT64, Shape.of(), 1);
    expect(x.sort().searchsorted(3.0, RIGHT), INT64, Shape.of(), 2);
    expect(x.isin(values), BOOL, 1, 0, 1, 0);
    expect(x.isin(values, true), BOOL, 0, 1, 0, 1);
  }

  @Test
  void uniqueResultsNameTheirPartsAndCloseThemAll() {
    try (Tensor x = Tensor.of(new int[] {5, 1, 5, 3}, 2, 2);
        Tensor values = x.uniqueValues();
        UniqueAll all = x.uniqueAll();
        UniqueCounts counted = x.uniqueCounts();
        UniqueInverse inverted = x.uniqueInverse();
        TopK best = x.topK(1)) {
      for (Tensor distinct :
          new Tensor[] {values, all.values(), counted.values(), inverted.values()}) {
        expect(distinct, INT32, 1, 3, 5);
      }
      expect(all.indices(), INT64, 1, 3, 0);
      expect(all.inverseIndices(), INT64, x.shape(), 2, 0, 2, 1);
      expect(inverted.inverseIndices(), INT64, x.shape(), 2, 0, 2, 1);
      expect(all.counts(), INT64, 1, 1, 2);
      expect(counted.counts(), INT64, 1, 1, 2);
      expect(best.values(), INT32, Shape.of(2, 1), 5, 5);
    }
    assertThat(TensorScope.current().usedBytes()).isZero();
  }

  @Test
  void quantilesAndBinsHaveNumPysDtypes() {
    Tensor x = Tensor.of(new float[] {8, 0, 4, 1, 9, 5}, 2, 3);
    expect(x.median(), FLOAT32, Shape.of(), 4.5);
    expect(x.quantile(0.25, 1), FLOAT32, 2, 3);
    expect(x.quantile(Tensor.of(new double[] {1, 0.75}), 1), FLOAT64, Shape.of(2, 2), 8, 9, 6, 7);
    Tensor bins = Tensor.of(new long[] {2, 0, 2});
    expect(bins.bincount(), INT64, 1, 0, 2);
    expect(bins.bincount(4), INT64, 1, 0, 2, 0);
    expect(bins.bincount(Tensor.of(new float[] {0.5f, 3, 1})), FLOAT64, 3, 0, 1.5);
  }

  @Test
  void aSortWithoutRoomForItsKeysChangesNothing() {
    try (TensorScope scope = TensorScope.open("small", 7 << 20)) {
      Tensor x = Tensor.ones(FLOAT32, 1 << 19);
      long before = scope.usedBytes();
      assertThatThrownBy(x::argsort).isInstanceOf(TensorOutOfMemoryException.class);
      assertThat(scope.usedBytes()).isEqualTo(before);
      expect(x.topK(2).indices(), INT64, 0, 1);
    }
  }

  @Test
  void badArgumentsNameTheOp() {
    Tensor x = Tensor.of(new float[] {1, 2});
    assertThatIllegalArgumentException()
        .isThrownBy(() -> x.topK(3))
        .withMessage("topK: k is 3, but axis 0 of float32[2] has 2 elements");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> x.quantile(x))
        .withMessage("quantile: q is 2, but must be from 0 to 1");
    assertThatNullPointerException()
        .isThrownBy(() -> x.searchsorted(x, null))
        .withMessage("searchsorted: side is null");
  }
}
