import io.tensorscope.DType.FLOAT32
import io.tensorscope.Tensor
import io.tensorscope.TensorMemory
import io.tensorscope.TensorOutOfMemoryException
import io.tensorscope.kotlin.MiB
import io.tensorscope.kotlin.tensorScope
import io.tensorscope.kotlin.times
import io.tensorscope.kotlin.withTensorScope

suspend fun main() {
  val norms = tensorScope {
    val x = Tensor.of(floatArrayOf(3f, 4f, 5f, 12f), 2, 2)
    (x * x).sum(1).sqrt().toFloatArray()
  }
  val refusedBy = try {
    withTensorScope("request", limit = 1.MiB) { Tensor.zeros(FLOAT32, 1024, 1024) }
  } catch (e: TensorOutOfMemoryException) {
    e.scopeName()
  }
  println("norms ${norms.toList()}, refused by $refusedBy, ${TensorMemory.usedBytes()} bytes left")
}
