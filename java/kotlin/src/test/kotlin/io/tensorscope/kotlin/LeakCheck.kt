package io.tensorscope.kotlin

import io.tensorscope.Tensor
import io.tensorscope.TensorMemory
import io.tensorscope.TensorScope
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.AfterEach

/** Fails a test that leaves a byte in use, or a scope on its thread. */
abstract class LeakCheck {
  @AfterEach
  fun nothingIsLeft() {
    assertThat(TensorScope.current()).isNull()
    assertThat(TensorMemory.usedBytes()).isZero()
  }
}

fun vector(vararg values: Long): Tensor = Tensor.of(values)

fun assertValues(tensor: Tensor, vararg expected: Number) {
  assertThat(tensor.toDoubleArray().toList()).isEqualTo(expected.map(Number::toDouble))
}
