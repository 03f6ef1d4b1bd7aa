package io.tensorscope.kotlin

import io.tensorscope.DType.FLOAT32
import io.tensorscope.Tensor
import io.tensorscope.nn.ConvOptions
import io.tensorscope.nn.Nn
import io.tensorscope.nn.ResizeOptions
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Test

class SpatialLayersTest : LeakCheck() {
  @Test
  fun `the layers that Nn inherits can be called with Int lengths`() {
    val side = 3
    val sums = tensorScope {
      val image = Nn.resize(Tensor.ones(FLOAT32, 1, 1, 1, 1), ResizeOptions.nearest(), side, side)
      Nn.conv2d(image, image, null, ConvOptions.defaults().stride(side).padding(2)).toFloatArray()
    }

    assertThat(sums).containsExactly(1f, 2f, 2f, 4f)
  }
}
