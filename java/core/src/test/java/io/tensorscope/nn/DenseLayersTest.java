package io.tensorscope.nn;

import static io.tensorscope.DType.FLOAT32;
import static io.tensorscope.DType.FLOAT64;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import io.tensorscope.NoLeaks;
import io.tensorscope.Shape;
import io.tensorscope.Tensor;
import io.tensorscope.TensorOutOfMemoryException;
import io.tensorscope.TensorScope;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Values that can be worked out by hand. {@code ./dev nn} compares with PyTorch. */
@ExtendWith(NoLeaks.class)
class DenseLayersTest {
  private static Tensor rows(int count, float... values) {
    return Tensor.of(values, count, values.length / count);
  }

  private static void assertNear(Tensor actual, double... expected) {
    assertThat(actual.toDoubleArray()).containsExactly(expected, within(1e-6));
  }

  @Test
  void linearAndEmbedding() {
    Tensor weight = rows(3, 1, 0, 0, 1, 1, 1);
    assertNear(Nn.linear(rows(1, 2, 3), weight, Tensor.of(new float[] {10, 20, 30})), 12, 23, 35);
    assertNear(Nn.embedding(Tensor.of(new long[] {2, 0}), weight), 1, 1, 1, 0);
  }

  @Test
  void softmaxAndNorms() {
    Tensor x = rows(2, 1000, 1000, 1, 7);
    assertNear(Nn.softmax(x, 0), 1, 1, 0, 0);
    assertNear(Nn.logSoftmax(x, 0), 0, 0, -999, -993);
    assertNear(Nn.layerNorm(x, null, Tensor.of(new float[] {5, 6}), 16), 5, 6, 4.4, 6.6);
    assertNear(Nn.rmsNorm(x, null, 0), 1, 1, 0.2, 1.4);
  }

  @Test
  void activations() {
    Tensor x = rows(1, -1, 0, 1);
    assertNear(Nn.relu(x), 0, 0, 1);
    assertNear(Nn.gelu(x), -0.158655254, 0, 0.841344746);
    assertNear(Nn.sigmoid(x), 1 / (1 + Math.E), 0.5, Math.E / (1 + Math.E));
  }

  @Test
  void attentionAveragesTheValuesThatItSees() {
    Tensor same = Tensor.ones(FLOAT32, 3, 4);
    Tensor values = rows(3, 3, 6, 12);
    AttentionOptions causal = AttentionOptions.defaults().causal();
    assertNear(Nn.attention(same, same, values), 7, 7, 7);
    assertNear(Nn.attention(same, same, values, causal), 3, 4.5, 7);
    Tensor mask = Tensor.of(new boolean[] {false, true, true});
    assertNear(Nn.attention(same, same, values, causal.mask(mask)), 0, 6, 9);
    Tensor lastTwo = same.slice("1:");
    assertNear(Nn.attention(lastTwo, same, values, causal), 3, 4.5);
    assertNear(Nn.attention(lastTwo, same, values, causal.causalAfterCache()), 4.5, 7);
  }

  @Test
  void attentionFitsWhereItsScoresWouldNot() {
    Tensor x = Tensor.ones(FLOAT32, 4096, 4);
    try (TensorScope scope = TensorScope.open("small", 2 << 20)) {
      assertThatThrownBy(() -> x.matmul(x.transpose()))
          .isInstanceOf(TensorOutOfMemoryException.class);
      assertThat(Nn.attention(x, x, x).shape()).isEqualTo(Shape.of(4096, 4));
      assertThat(scope.usedBytes()).isLessThan(80_000);
    }
  }

  @Test
  void refusalsNameTheValues() {
    Tensor x = Tensor.ones(FLOAT32, 2, 3);
    assertThatThrownBy(() -> Nn.linear(x, x.transpose()))
        .hasMessage("linear: the input, [2, 3], must end in the 2 inputs of the weight, [3, 2]");
    assertThatThrownBy(() -> Nn.linear(x, x.astype(FLOAT64)))
        .hasMessage("linear: the weight, float64[2, 3], must be float32; convert with astype");
    assertThatThrownBy(() -> Nn.embedding(Tensor.of(new int[] {-1}), x))
        .isInstanceOf(IndexOutOfBoundsException.class)
        .hasMessage("embedding: index -1 is out of bounds for 2 rows");
    assertThatThrownBy(() -> AttentionOptions.defaults().scale(Double.NaN))
        .hasMessage("scale: the scale is not finite: NaN");
  }
}
