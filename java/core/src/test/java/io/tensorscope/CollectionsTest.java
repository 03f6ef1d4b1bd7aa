package io.tensorscope;

import static io.tensorscope.DType.FLOAT32;
import static io.tensorscope.DType.FLOAT64;
import static io.tensorscope.DType.INT32;
import static io.tensorscope.DType.INT64;
import static io.tensorscope.DType.UINT8;
import static io.tensorscope.Expectations.expect;
import static java.util.Collections.nCopies;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;

/** Lists and nested arrays, in and out. The conformance suite holds their promotion to NumPy's. */
@ExtendWith(NoLeaks.class)
class CollectionsTest {
  @Test
  void listsRowsAndBoxesBecomeTensors() {
    List<float[]> rows = List.of(new float[] {1, 2}, new float[] {3, 4});
    expect(Tensor.asarray(rows), FLOAT32, Shape.of(2, 2), 1, 2, 3, 4);
    expect(Tensor.asarray(new Double[] {0.5, 2.0}), FLOAT64, 0.5, 2);
    expect(Tensor.of(new Integer[][] {{1}, {2}}), INT32, Shape.of(2, 1), 1, 2);
    expect(Tensor.asarray(new LinkedList<>(List.of(true, 2, 2.5))), FLOAT64, 1, 2, 2.5);
    expect(Tensor.asarray(new Float[0][]), FLOAT32, Shape.of(0, 0));
    expect(
        Tensor.asarray(List.of(List.of(7, 8), Tensor.arange(2), new int[] {3, 4})),
        INT64,
        Shape.of(3, 2),
        7,
        8,
        0,
        1,
        3,
        4);
  }

  private static void assertRefused(Object value, String message) {
    long before = TensorMemory.usedBytes();
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Tensor.asarray(value))
        .withMessageStartingWith("asarray: ")
        .withMessageContaining(message);
    assertThat(TensorMemory.usedBytes()).isEqualTo(before);
  }

  @Test
  void whatCannotBeATensorIsNamedWithItsPlace() {
    assertRefused(Arrays.asList(1.0, null), "the element at [1] is null");
    assertRefused(Arrays.asList(null, 1.0), "the element at [0] is null");
    assertRefused(List.of(List.of(1), List.of(2, 3)), "the row at [1] has length 2");
    assertRefused(List.of(List.of(1), 2), "the row at [1] is a single value");
    assertRefused(List.of(1, List.of(2)), "the element at [1] is a row");
    assertRefused(List.of(new int[1][1], new int[1]), "the row at [1] holds single values");
    assertRefused(List.of(new int[2], Tensor.arange(3)), "the row at [1] has shape [3]");
    assertRefused(List.of(1, BigDecimal.ONE), "a java.math.BigDecimal at [1] is not");
    assertRefused(Set.of(1), "or a list or an array");
    List<Object> endless = new ArrayList<>();
    endless.add(endless);
    assertRefused(endless, "64");
  }

  @Test
  @Timeout(60)
  void aListThatRepeatsItsRowsWithoutEndIsAnsweredAtOnce() {
    assertThatThrownBy(() -> Tensor.asarray(nCopies(1 << 25, nCopies(1 << 25, 1.0))))
        .isInstanceOf(TensorOutOfMemoryException.class);
    assertThat(Tensor.asarray(nCopies(1 << 20, nCopies(1 << 20, List.of()))).shape())
        .isEqualTo(Shape.of(1 << 20, 1 << 20, 0));
  }

  @Test
  void nestedArraysComeOutOfAnyView() {
    Tensor x = Tensor.arange(6).reshape(2, 3).transpose();

    assertThat(x.toNestedArray(float[][].class))
        .isDeepEqualTo(new float[][] {{0, 3}, {1, 4}, {2, 5}});
    assertThatIllegalArgumentException()
        .isThrownBy(() -> x.toNestedArray(Float[].class))
        .withMessage("toNestedArray: int64[3, 2] does not fit a java.lang.Float[]; try float[][]");
    assertThatThrownBy(() -> Tensor.zeros(UINT8, 1 << 30, 0).toNestedArray(byte[][].class))
        .isInstanceOf(TensorOutOfMemoryException.class)
        .hasMessageContaining("Java heap");
  }

  @Test
  void rowsAreViewsThatAreMadeOnDemand() {
    Tensor x = Tensor.ones(INT32, 2, 2);
    int factor = 1;
    for (Tensor row : x.rows()) {
      row.multiplyInPlace(++factor);
    }

    expect(x, INT32, Shape.of(2, 2), 2, 2, 3, 3);
    expect(x.broadcastTo(1L << 40, 2, 2).rows().iterator().next().sum(0), INT64, 5, 5);
  }

  @Test
  void forEachRowTakesTheMemoryOfOneRow() {
    Tensor x = Tensor.arange(20_000).reshape(-1, 2);
    long[] total = {0};
    try (TensorScope small = TensorScope.open("small", 4096)) {
      x.forEachRow(row -> total[0] += row.sum().getLong());

      assertThat(total[0]).isEqualTo(20_000L * 19_999 / 2);
      assertThatIllegalArgumentException()
          .isThrownBy(() -> Tensor.scalar(1).forEachRow(row -> {}))
          .withMessage("forEachRow: a tensor of rank 0 has no rows");
    }
  }
}
