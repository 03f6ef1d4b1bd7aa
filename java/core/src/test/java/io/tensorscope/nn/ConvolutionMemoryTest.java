package io.tensorscope.nn;

import static io.tensorscope.DType.FLOAT32;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import io.tensorscope.NoLeaks;
import io.tensorscope.Tensor;
import io.tensorscope.TensorOutOfMemoryException;
import io.tensorscope.TensorScope;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** The first layer of ResNet, on caller's memory at any address and under any limit. */
@ExtendWith(NoLeaks.class)
class ConvolutionMemoryTest {
  private static final ConvOptions STEM = ConvOptions.defaults().stride(2).padding(3);
  private static final long[] IMAGE_SHAPE = {1, 3, 224, 224};
  private static final long[] WEIGHT_SHAPE = {64, 3, 7, 7};
  private static final float[] IMAGE = noise(3 * 224 * 224);
  private static final float[] WEIGHT = noise(64 * 3 * 7 * 7);

  private static float[] noise(int count) {
    Random random = new Random(count);
    float[] values = new float[count];
    for (int i = 0; i < count; i++) {
      values[i] = 2 * random.nextFloat() - 1;
    }
    return values;
  }

  private static float[] stem(Tensor image, Tensor weight) {
    return Nn.conv2d(image, weight, null, STEM).toFloatArray();
  }

  /** The result on the library's own memory, of which a sample is checked by the definition. */
  private static float[] expected() {
    float[] result = stem(Tensor.of(IMAGE, IMAGE_SHAPE), Tensor.of(WEIGHT, WEIGHT_SHAPE));
    assertThat(result).hasSize(64 * 112 * 112);
    for (int at = 0; at < result.length; at += 97) {
      double sum = 0;
      for (int tap = 0; tap < 3 * 49; tap++) {
        int row = at / 112 % 112 * 2 - 3 + tap / 7 % 7;
        int column = at % 112 * 2 - 3 + tap % 7;
        if (Math.min(row, column) >= 0 && Math.max(row, column) < 224) {
          sum +=
              IMAGE[(tap / 49 * 224 + row) * 224 + column] * WEIGHT[at / (112 * 112) * 147 + tap];
        }
      }
      assertThat((double) result[at]).isCloseTo(sum, within(1e-4));
    }
    return result;
  }

  /** A direct buffer that holds the values {@code offset} bytes after a multiple of 64. */
  private static ByteBuffer placed(float[] values, int offset) {
    ByteBuffer aligned = ByteBuffer.allocateDirect(4 * values.length + 192).alignedSlice(64);
    ByteBuffer buffer = aligned.slice(offset, 4 * values.length).order(ByteOrder.nativeOrder());
    buffer.asFloatBuffer().put(values);
    return buffer;
  }

  private static void checkOffset(int offset, float[] expected) {
    ByteBuffer image = placed(IMAGE, offset);
    ByteBuffer weight = placed(WEIGHT, offset);
    float[] copied =
        stem(Tensor.of(image, FLOAT32, IMAGE_SHAPE), Tensor.of(weight, FLOAT32, WEIGHT_SHAPE));
    assertThat(Arrays.mismatch(copied, expected)).as("copied from %d", offset).isEqualTo(-1);
    if (offset % Float.BYTES == 0) {
      float[] shared =
          stem(
              Tensor.wrap(image, FLOAT32, IMAGE_SHAPE), Tensor.wrap(weight, FLOAT32, WEIGHT_SHAPE));
      assertThat(Arrays.mismatch(shared, expected)).as("shared at %d", offset).isEqualTo(-1);
    } else {
      assertThatThrownBy(() -> Tensor.wrap(image, FLOAT32, IMAGE_SHAPE))
          .isInstanceOf(IllegalArgumentException.class)
          .hasMessageContaining("multiple of");
    }
  }

  @Test
  void everyByteOffsetGivesTheSameResultOnASmallStack() throws Exception {
    float[] expected = expected();
    Runnable everyOffset =
        () -> {
          for (int offset = 0; offset < 64; offset++) {
            TensorScope scope = TensorScope.open();
            try (scope) {
              checkOffset(offset, expected);
            }
          }
        };
    FutureTask<Void> task = new FutureTask<>(everyOffset, null);
    new Thread(null, task, "small stack", 256 << 10).start();
    task.get();
  }

  @Test
  void everyLimitGivesTheRightAnswerOrTheTypedException() {
    float[] expected = expected();
    Tensor image = Tensor.of(IMAGE, IMAGE_SHAPE);
    Tensor weight = Tensor.of(WEIGHT, WEIGHT_SHAPE);
    boolean wasScratchRefused = false;
    int answers = 0;
    // No large allocation is under a page, so each is refused at some limit.
    for (long limit = 0; answers < 3; limit += 4096) {
      try (TensorScope scope = TensorScope.open("request", limit)) {
        try {
          assertThat(Arrays.mismatch(stem(image, weight), expected))
              .as("at %d", limit)
              .isEqualTo(-1);
          answers++;
        } catch (TensorOutOfMemoryException refusal) {
          assertThat(answers).as("answers under %d", limit).isZero();
          assertThat(refusal.operation()).isEqualTo("conv2d");
          assertThat(scope.usedBytes()).isZero();
          wasScratchRefused |= refusal.getMessage().contains("a convolution's scratch");
        }
      }
    }
    assertThat(wasScratchRefused).isTrue();
  }
}
