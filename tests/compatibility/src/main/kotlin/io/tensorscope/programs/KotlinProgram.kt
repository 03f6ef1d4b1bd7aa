@file:Suppress("ktlint:standard:no-wildcard-imports")

package io.tensorscope.programs

import io.tensorscope.*
import io.tensorscope.DType.*
import io.tensorscope.kotlin.*
import io.tensorscope.nn.Nn
import io.tensorscope.programs.Programs.show
import kotlinx.coroutines.*

/** Some of each part of the Kotlin API. It imports as users do, so that a new name could clash. */
fun runProgram() {
  val x = Tensor.of(floatArrayOf(1f, -2f, 3f, 4f, 5f, -6f), 2, 3)
  show("operators", (2 * x - 1) / 4 + -x % 3)
  show("comparisons", (x gt 0) and !(x ge 5))
  show("infix product", x matmul x.transpose())
  show("indexing", x[1, 0..1] + x["0, 1:"])
  show("new axis", x[all, newAxis, 2])
  show("named", x.sum(1, keepDims = true) * x.std(0, correction = 1))
  show("clipped", where(x lt 0, 0, x).clip(max = 4))
  show("stacked", listOf(x, x).stack(axis = 1).mean(0, 1))
  show("linear with no bias", Nn.linear(x, x, null))
  val (values, indices) = x.topK(1, largest = false)
  show("destructured", values + indices)
  val y = x.copy()
  y[0, all] = 7
  show("assigned", y)
  println("${x.shape()} ${x.dtype()} ${x.getFloat(0, 1)}")

  show("computed", computeTensor { x.exp().max() })
  println(tensorScope("inner", limit = 1.MiB) { Tensor.ones(INT32, 3).sum().getLong() })
  println(
    runBlocking {
      withTensorScope("request", limit = 1.MiB) { async(Dispatchers.Default) { (x * x).sum().getDouble() }.await() }
    },
  )
}
