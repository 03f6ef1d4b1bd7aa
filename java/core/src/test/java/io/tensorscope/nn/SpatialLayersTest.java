package io.tensorscope.nn;

import static io.tensorscope.DType.FLOAT32;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tensorscope.NoLeaks;
import io.tensorscope.Shape;
import io.tensorscope.Tensor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Values that can be worked out by hand. {@code ./dev nn} compares with PyTorch. */
@ExtendWith(NoLeaks.class)
class SpatialLayersTest {
  private static Tensor signal(float... values) {
    return Tensor.of(values, 1, 1, values.length);
  }

  @Test
  void convolutionsPadAsTheyAreTold() {
    Tensor x = signal(1, 2, 3);
    Tensor weight = signal(10, 1);
    ConvOptions options = ConvOptions.defaults();
    assertThat(Nn.conv1d(x, weight, null).toFloatArray()).containsExactly(12, 23);
    assertThat(Nn.conv1d(x, weight, null, options.samePadding()).toFloatArray())
        .containsExactly(12, 23, 30);
    ConvOptions causal = options.padding(new int[] {1}, new int[] {0});
    assertThat(Nn.conv1d(x, weight, null, causal).toFloatArray()).containsExactly(1, 12, 23);
    assertThat(Nn.convTranspose1d(x, weight, null, options.stride(3).samePadding()).toFloatArray())
        .containsExactly(10, 1, 0, 20, 2, 0, 30, 3, 0);
  }

  @Test
  void optionsKeepTheirOwnCopyOfTheValues() {
    int[] window = {2};
    PoolOptions options = PoolOptions.window(window);
    window[0] = 4;
    assertThat(Nn.avgPool1d(signal(1, 3, 5, 9), options).toFloatArray()).containsExactly(2, 7);
  }

  @Test
  void resizingSamplesAtPixelCentres() {
    Tensor wider = Nn.resize(signal(0, 4), ResizeOptions.bilinear(), 4);
    assertThat(wider.shape()).isEqualTo(Shape.of(1, 1, 4));
    assertThat(wider.toFloatArray()).containsExactly(0, 1, 3, 4);
  }

  @Test
  void mistakesAreNamed() {
    Tensor x = Tensor.ones(FLOAT32, 1, 3, 8, 8);
    Tensor weight = Tensor.ones(FLOAT32, 4, 2, 3, 3);
    assertThatThrownBy(() -> Nn.conv2d(x, weight, null))
        .hasMessage(
            "conv2d: the input of shape [1, 3, 8, 8] has 3 channels, but the weight takes 2");
    assertThatThrownBy(() -> Nn.conv2d(x, weight, null, ConvOptions.defaults().stride(1, 2, 3)))
        .hasMessage("conv2d: the stride [1, 2, 3] has neither one value nor 2");
    assertThatThrownBy(() -> ConvOptions.defaults().stride(0))
        .hasMessage("stride: each value must be at least 1, not [0]");
    assertThatThrownBy(() -> Nn.maxPool2d(x, PoolOptions.window(9)))
        .hasMessage("maxPool2d: axis 2 has length 8 with its padding, but the window spans 9");
  }
}
