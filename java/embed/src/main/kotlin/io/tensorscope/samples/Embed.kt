package io.tensorscope.samples

import io.tensorscope.Tensor
import io.tensorscope.io.Npy
import io.tensorscope.kotlin.MiB
import io.tensorscope.kotlin.component1
import io.tensorscope.kotlin.component2
import io.tensorscope.kotlin.tensorScope
import io.tensorscope.text.Embedder
import java.io.IOException
import java.nio.file.Path
import kotlin.io.path.Path
import kotlin.system.exitProcess

private val questions = listOf("Why did the server go down?", "Where is the cat?", "What should I cook tonight?")

private val library =
  listOf(
    "The service ran out of memory and the kernel killed it.",
    "A certificate expired at midnight, so nobody could log in.",
    "Rolling back the release brought the site up again.",
    "The kitten naps on a couch in the sun.",
    "Our dog waits by the door every evening.",
    "Swallows fly south before the first frost.",
    "Simmer the lentils with onion and cumin for an easy dinner.",
    "This bread needs a whole night to rise.",
    "The last train leaves the station at half past eleven.",
    "Interest rates were left unchanged for a third month.",
    "The glacier has retreated by a kilometre since 1980.",
    "She won the final in straight sets.",
  )

/** Takes the model's folder, a `.npy` file for the vectors, and then a question and sentences to search. */
fun main(args: Array<String>) {
  if (args.size < 2) {
    System.err.println("usage: embed MODEL_FOLDER OUTPUT.npy [question [sentences]]")
    exitProcess(2)
  }
  val queries = args.drop(2).take(1).ifEmpty { questions }
  val sentences = args.drop(3).ifEmpty { library }

  Embedder.load(downloadMiniLm(Path(args[0]))).use { embedder ->
    // Batches shrink to fit this limit. The weights belong to the model, and not to the scope.
    tensorScope("search", limit = 64.MiB) {
      val vectors = embedder.embed(sentences)
      val asked = embedder.embedQueries(queries)
      val (cosines, positions) = asked.matmul(vectors.transpose()).topK(minOf(3, sentences.size))
      queries.forEachIndexed { row, query ->
        println(query)
        for ((cosine, position) in cosines.slice(
          "$row",
        ).toFloatArray().zip(positions.slice("$row").toIntArray().asList())) {
          println("  %5.2f  %s".format(cosine, sentences[position]))
        }
      }
      Npy.write(Path(args[1]), if (args.size == 3) asked else Tensor.concat(listOf(asked, vectors), 0))
    }
  }
}

/** The model's own repository has its settings, and another its ONNX export. */
private fun downloadMiniLm(folder: Path): Path {
  val settings = listOf("config.json", "modules.json", "sentence_bert_config.json", "1_Pooling/config.json")
  try {
    (settings + "tokenizer.json").forEach { download("sentence-transformers/all-MiniLM-L6-v2", it, folder) }
    download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx", folder)
  } catch (failure: IOException) {
    System.err.println("embed: MiniLM could not be downloaded to $folder: $failure")
    exitProcess(1)
  }
  return folder
}
