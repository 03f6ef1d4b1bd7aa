package io.tensorscope.tests

import io.tensorscope.DType.FLOAT32
import io.tensorscope.Tensor
import io.tensorscope.TensorMemory
import io.tensorscope.TensorOutOfMemoryException
import io.tensorscope.kotlin.set
import io.tensorscope.kotlin.tensorScope

/** Makes 1,000 tensors of 400 MB. The argument says how they are scoped. */
fun main(args: Array<String>) {
  val side = 10_000
  var passes = 0

  fun pass() {
    val zeros = Tensor.zeros(FLOAT32, side, side)
    // A write makes all 400 MB resident, which takes too long to do on every pass.
    if (passes % 50 == 0) zeros[side - 1, side - 1] = 1.0
    passes++
  }

  try {
    when (args[0]) {
      "one-scope" -> tensorScope("import") { repeat(1000) { pass() } }
      "scope-per-pass" -> repeat(1000) { tensorScope { pass() } }
      else -> repeat(1000) { pass() }
    }
  } catch (e: TensorOutOfMemoryException) {
    println("${e.limitKind()} refused ${e.requestedBytes()}")
    println(e.message)
  }
  println("$passes passes, ${TensorMemory.usedBytes()} bytes in use")
}
