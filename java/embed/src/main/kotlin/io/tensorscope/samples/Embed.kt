package io.tensorscope.samples

import io.tensorscope.Axes
import io.tensorscope.DType.FLOAT32
import io.tensorscope.DType.INT64
import io.tensorscope.Tensor
import io.tensorscope.io.Npy
import io.tensorscope.kotlin.MiB
import io.tensorscope.kotlin.computeTensor
import io.tensorscope.kotlin.div
import io.tensorscope.kotlin.tensorScope
import io.tensorscope.kotlin.times
import io.tensorscope.onnx.OnnxModel
import java.nio.file.Path
import kotlin.io.path.Path
import kotlin.system.exitProcess

/** Sentence embeddings by all-MiniLM-L6-v2. One instance serves any number of threads. */
class Embedder(folder: Path) : AutoCloseable {
  private val vocabulary = Vocabulary(folder.resolve("vocab.txt"))
  private val model = OnnxModel.load(folder.resolve("onnx/model.onnx"))

  /** A unit vector for each sentence. Only the result outlives the call, in the caller's scope. */
  fun embed(sentences: List<String>): Tensor = computeTensor {
    val tokens = sentences.map { vocabulary.encode(it, limit = 256) }
    val length = tokens.maxOf { it.size }
    val padded = LongArray(tokens.size * length) { tokens[it / length].getOrElse(it % length) { PADDING } }
    val ids = Tensor.of(padded, tokens.size, length)
    val mask = ids.notEqual(PADDING).astype(INT64)

    val inputs = mapOf("input_ids" to ids, "attention_mask" to mask, "token_type_ids" to Tensor.zerosLike(ids))
    val states = model.run(inputs).getValue("last_hidden_state")

    // The mean over a sentence's own tokens points the same way as their sum.
    val sums = (states * mask.astype(FLOAT32).expandDims(-1)).sum(1)
    sums / sums.vectorNorm(Axes.of(1).keepDims())
  }

  override fun close() = model.close()

  private companion object {
    const val PADDING = 0L
  }
}

private val examples =
  listOf(
    "The service ran out of memory.",
    "Our server crashed because it had no RAM left.",
    "A cat is asleep on the sofa.",
    "The kitten naps on a couch.",
  )

/** Takes the model's folder, a `.npy` file to write the embeddings to, and then the sentences. */
fun main(args: Array<String>) {
  if (args.size < 2) {
    System.err.println("usage: embed MODEL_FOLDER OUTPUT.npy [sentences]")
    exitProcess(2)
  }
  val sentences = args.drop(2).ifEmpty { examples }
  Embedder(Path(args[0])).use { embedder ->
    // Past this limit a batch gets an exception. The weights belong to the model, not to this scope.
    tensorScope("embed", limit = 256.MiB) {
      val embeddings = Tensor.concat(sentences.chunked(16).map(embedder::embed), 0)
      Npy.write(Path(args[1]), embeddings)
      println("Wrote ${embeddings.shape()} to ${args[1]}. Cosines with the first sentence:")
      val cosines = embeddings.matmul(embeddings.slice("0")).toFloatArray()
      sentences.forEachIndexed { index, sentence -> println("%6.3f  %s".format(cosines[index], sentence)) }
    }
  }
}
