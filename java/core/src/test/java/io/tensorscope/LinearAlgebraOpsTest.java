package io.tensorscope;

import static io.tensorscope.DType.FLOAT32;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The expected values are NumPy's. */
@ExtendWith(NoLeaks.class)
class LinearAlgebraOpsTest {
  /** The values from 1 up. */
  private static Tensor counting(long... shape) {
    return Tensor.of(LongStream.rangeClosed(1, Shape.of(shape).size()).toArray(), shape);
  }

  private static void assertHolds(Tensor actual, Shape shape, long... values) {
    assertThat(actual.shape()).isEqualTo(shape);
    assertThat(actual.toLongArray()).containsExactly(values);
  }

  @Test
  void products() {
    Tensor x = counting(2, 3);
    assertHolds(x.matmul(x.transpose()), Shape.of(2, 2), 14, 32, 32, 77);
    assertHolds(x.matmul(counting(3)), Shape.of(2), 14, 32);
    assertHolds(x.vecdot(x), Shape.of(2), 14, 77);
    assertHolds(x.vecdot(x, 0), Shape.of(3), 17, 29, 45);
    assertHolds(x.tensordot(x), Shape.of(), 91);
    assertHolds(counting(2).tensordot(x, 1), Shape.of(3), 9, 12, 15);
    assertHolds(x.tensordot(counting(2), new int[] {0}, new int[] {-1}), Shape.of(3), 9, 12, 15);
    assertHolds(counting(2).outer(counting(3)), Shape.of(2, 3), 1, 2, 3, 2, 4, 6);
    assertHolds(Tensor.einsum("ij,j", x, counting(3)), Shape.of(2), 14, 32);
  }

  @Test
  void aSumOverAnAxisOfOneDoesNotShareItsOperand() {
    Tensor column = counting(2, 1);
    Tensor.einsum("ij->i", column).fill(0);
    assertHolds(column, Shape.of(2, 1), 1, 2);
  }

  @Test
  void diagonalsAndTraces() {
    Tensor x = counting(2, 2, 3);
    assertHolds(x.diagonal(), Shape.of(3, 2), 1, 10, 2, 11, 3, 12);
    assertHolds(x.diagonal(1, -2, -1), Shape.of(2, 2), 2, 6, 8, 12);
    assertHolds(x.trace(), Shape.of(3), 11, 13, 15);
    assertHolds(x.trace(-1), Shape.of(3), 7, 8, 9);
    assertHolds(counting(1, 2, 3).matrixTranspose(), Shape.of(1, 3, 2), 1, 4, 2, 5, 3, 6);
  }

  @Test
  void aDiagonalIsAReadOnlyView() {
    Tensor x = counting(2, 2);
    Tensor diagonal = x.diagonal();
    x.setLong(9, 1, 1);
    assertHolds(diagonal, Shape.of(2), 1, 9);
    assertThatThrownBy(() -> diagonal.fill(0)).isInstanceOf(UnsupportedOperationException.class);
  }

  @Test
  void vectorNorms() {
    Tensor x = Tensor.of(new float[] {3, -4, 0, 12}, 2, 2);
    assertHolds(x.vectorNorm(), Shape.of(), 13);
    assertHolds(x.vectorNorm(1), Shape.of(2), 5, 12);
    assertHolds(x.vectorNorm(Axes.of(0).keepDims(), 1), Shape.of(1, 2), 3, 16);
    assertHolds(x.vectorNorm(Axes.all(), Double.POSITIVE_INFINITY), Shape.of(), 12);
    assertHolds(x.matrixNorm(), Shape.of(), 13);
  }

  @ParameterizedTest
  @CsvSource({
    "FROBENIUS, 9.539392014169456",
    "NUCLEAR, 10.280901636369208",
    "ONE, 9.0",
    "MINUS_ONE, 5.0",
    "TWO, 9.508032000695724",
    "MINUS_TWO, 0.7728696356734843",
    "INFINITY, 15.0",
    "MINUS_INFINITY, 6.0"
  })
  void matrixNorms(MatrixNorm norm, double expected) {
    Tensor result = counting(2, 3).matrixNorm(norm, true);
    assertThat(result.shape()).isEqualTo(Shape.of(1, 1));
    assertThat(result.getDouble(0, 0)).isCloseTo(expected, within(1e-13));
  }

  @Test
  void aTransposedOperandIsNotCopied() {
    Tensor corpus = Tensor.ones(FLOAT32, 50_000, 384);
    Tensor queries = Tensor.ones(FLOAT32, 4, 384);
    try (TensorScope request = TensorScope.open("request", 16 << 20)) {
      assertThat(queries.matmul(corpus.transpose()).toFloatArray()).containsOnly(384);
    }
  }

  @Test
  void errorsNameTheOpAndTheValues() {
    Tensor x = counting(3, 4);
    assertThatThrownBy(() -> x.matmul(counting(5, 6)))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessage("matmul: [3, 4] by [5, 6]: 4 != 5");
    assertThatThrownBy(() -> x.tensordot(x, new int[] {2}, new int[] {0}))
        .hasMessage("tensordot: axis 2 is out of range for rank 2");
    assertThatThrownBy(() -> x.matmul(null)).hasMessage("matmul: other is null");
    assertThatThrownBy(() -> x.matrixNorm(null)).hasMessage("matrixNorm: norm is null");
  }
}
