package io.tensorscope;

import static io.tensorscope.DType.UINT8;
import static io.tensorscope.Expectations.expect;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tensorscope.io.Npy;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** More elements than an {@code int} can count. */
@ExtendWith(NoLeaks.class)
class LargeTensorTest {
  private static final long SIZE = (1L << 31) + 16;

  @Test
  void theLastElementIsFoundSlicedSavedAndMapped(@TempDir Path folder) throws IOException {
    assumeTrue(TensorMemory.limitBytes() > 2 * SIZE, "it needs 4 GiB of memory");
    Tensor x = Tensor.zeros(UINT8, SIZE);
    x.setLong(7, -1);
    x.copyFrom(SIZE - 3, new int[] {1, 2}, 0, 2);
    assertEndsInOneTwoSeven(x);

    Path file = folder.resolve("large.npy");
    Npy.write(file, x);
    x.close();
    try (TensorScope mapping = TensorScope.open()) {
      assertEndsInOneTwoSeven(Npy.map(file));
    }
  }

  private static void assertEndsInOneTwoSeven(Tensor x) {
    assertThat(x.size()).isEqualTo(SIZE);
    assertThat(x.sum().getLong()).isEqualTo(10);
    assertThat(x.argmax().getLong()).isEqualTo(SIZE - 1);
    expect(x.slice("-4:"), UINT8, 0, 1, 2, 7);
    expect(x.slice("::-2147483648"), UINT8, 7, 0);
    expect(x.reshape(2, -1).slice(":, -1"), UINT8, 0, 7);
    expect(x.take(Tensor.of(new long[] {SIZE - 2, 14})), UINT8, 2, 0);

    ByteBuffer end = ByteBuffer.allocate(2);
    x.copyTo(SIZE - 2, end);
    assertThat(end.array()).containsExactly(2, 7);
    assertThatIllegalArgumentException()
        .isThrownBy(x::toByteArray)
        .withMessageContainingAll("toByteArray: ", "2147483664 elements", "copyTo");
  }
}
