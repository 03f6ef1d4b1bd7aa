package io.tensorscope.kotlin

import io.tensorscope.text.Embedder
import io.tensorscope.text.Pooling
import io.tensorscope.text.Reranker
import io.tensorscope.text.Tokenizer
import kotlinx.coroutines.runBlocking
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Test
import kotlin.io.path.Path
import kotlin.io.path.readBytes

class TextTest {
  private fun resource(name: String) = Path("../core/src/test/resources/io/tensorscope/$name").readBytes().inputStream()

  private fun tokenizerFile() = resource("text/tokenizer.json")

  @Test
  fun `a tokenizer takes named arguments`() {
    Tokenizer.load(tokenizerFile()).use { tokenizer ->
      assertThat(tokenizer.encode("a b c", maxLength = 2, specialTokens = false).ids()).containsExactly(1, 2)
      assertThat(tokenizer.encodePair("a", "b c", maxLength = 5).ids()).containsExactly(7, 1, 0, 2, 0)
      tensorScope {
        val (ids, mask) = tokenizer.encodeBatch(listOf("a"), padTo = 4, padLeft = true)
        assertThat(ids.toLongArray()).containsExactly(9, 7, 1, 0)
        assertThat(mask.toLongArray()).containsExactly(0, 1, 1, 1)
        val pairs = tokenizer.encodePairs(listOf("a"), listOf("b"), padTo = 6)
        pairs.use { assertThat(it.ids().toLongArray()).containsExactly(7, 1, 0, 2, 0, 9) }
        assertThat(pairs.typeIds().isClosed).isTrue()
      }
    }
  }

  @Test
  fun `models take options by name, and suspend`(): Unit = runBlocking {
    var tokens = 0L
    val options =
      embedOptions(pooling = Pooling.MAX, normalize = false, queryPrefix = "a ", onProgress = {
        tokens +=
          it.doneTokens()
      })
    withTensorScope {
      Embedder.load(resource("onnx/spelling.onnx"), tokenizerFile(), options).use {
        assertThat(it.embedSuspending(listOf("b")).toFloatArray()).containsExactly(7f, 2f, 1f)
        assertThat(it.embedQueriesSuspending(listOf("b")).toFloatArray()).containsExactly(7f, 3f, 1f)
      }
      Reranker.load(resource("onnx/summing.onnx"), tokenizerFile(), rerankOptions(sigmoid = false)).use {
        assertThat(it.scoreSuspending("a", listOf("b c")).toFloatArray()).containsExactly(5f)
      }
    }
    assertThat(tokens).isEqualTo(7)
  }
}
