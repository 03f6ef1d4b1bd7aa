package io.tensorscope;

import static io.tensorscope.DType.FLOAT32;
import static io.tensorscope.DType.UINT8;
import static io.tensorscope.Expectations.expect;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tensorscope.io.Npy;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

@ExtendWith(NoLeaks.class)
class ReadOnlyTest {
  @Test
  void aRefusedWriteGivesTheTrueReasonEvenThroughAView(@TempDir Path folder) throws IOException {
    Tensor x = Tensor.ones(FLOAT32, 3, 3);
    Npy.write(folder.resolve("x.npy"), x);
    try (TensorScope mapping = TensorScope.open()) {
      Map<String, Tensor> causes =
          Map.of(
              "it comes from diagonal()", x.diagonal(),
              "it is a broadcast view", x.broadcastTo(2, 3, 3),
              "its sliding windows overlap", x.slidingWindowView(2, 0),
              "it comes from a mapped file", Npy.map(folder.resolve("x.npy")).diagonal(),
              "the buffer", Tensor.wrap(ByteBuffer.allocateDirect(2).asReadOnlyBuffer(), UINT8));
      causes.forEach(
          (cause, tensor) ->
              assertThatThrownBy(() -> tensor.slice("1:").fill(0))
                  .isInstanceOf(UnsupportedOperationException.class)
                  .hasMessageContaining("is read-only, because " + cause));
    }
  }

  @Test
  void theAdviceForADiagonalWorks() {
    Tensor x = Tensor.ones(FLOAT32, 2, 2);
    assertThatThrownBy(() -> x.diagonal().fill(0)).hasMessageContaining("einsum(\"ii->i\", x)");
    Tensor.einsum("ii->i", x).fill(0);

    expect(x, FLOAT32, Shape.of(2, 2), 0, 1, 1, 0);
  }
}
