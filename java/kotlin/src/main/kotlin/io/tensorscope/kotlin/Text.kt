@file:JvmName("Tensors")
@file:JvmMultifileClass

package io.tensorscope.kotlin

import io.tensorscope.Tensor
import io.tensorscope.text.EmbedOptions
import io.tensorscope.text.Embedder
import io.tensorscope.text.EncodeOptions
import io.tensorscope.text.Encoding
import io.tensorscope.text.LongTexts
import io.tensorscope.text.Pooling
import io.tensorscope.text.RerankOptions
import io.tensorscope.text.Reranker
import io.tensorscope.text.TextProgress
import io.tensorscope.text.TokenBatch
import io.tensorscope.text.Tokenizer
import kotlinx.coroutines.CoroutineDispatcher
import kotlinx.coroutines.Dispatchers

/** [EmbedOptions] by name. What is left out is decided by the model's files. */
public fun embedOptions(
  pooling: Pooling? = null,
  normalize: Boolean? = null,
  dimensions: Int? = null,
  queryPrefix: String? = null,
  documentPrefix: String? = null,
  maxLength: Int? = null,
  longTexts: LongTexts? = null,
  modelFile: String? = null,
  onProgress: ((TextProgress) -> Unit)? = null,
): EmbedOptions = EmbedOptions.defaults()
  .given(pooling, EmbedOptions::pooling)
  .given(normalize, EmbedOptions::normalize)
  .given(dimensions, EmbedOptions::dimensions)
  .given(queryPrefix, EmbedOptions::queryPrefix)
  .given(documentPrefix, EmbedOptions::documentPrefix)
  .given(maxLength, EmbedOptions::maxLength)
  .given(longTexts, EmbedOptions::longTexts)
  .given(modelFile, EmbedOptions::modelFile)
  .given(onProgress) { listener -> this.onProgress { listener(it) } }

/** [RerankOptions] by name. What is left out is decided by the model's files. */
public fun rerankOptions(
  sigmoid: Boolean? = null,
  maxLength: Int? = null,
  longTexts: LongTexts? = null,
  modelFile: String? = null,
  onProgress: ((TextProgress) -> Unit)? = null,
): RerankOptions = RerankOptions.defaults()
  .given(sigmoid, RerankOptions::sigmoid)
  .given(maxLength, RerankOptions::maxLength)
  .given(longTexts, RerankOptions::longTexts)
  .given(modelFile, RerankOptions::modelFile)
  .given(onProgress) { listener -> this.onProgress { listener(it) } }

/** As [Tokenizer.encode], or with a [second] text as [Tokenizer.encodePair]. */
public fun Tokenizer.encode(
  text: String,
  second: String? = null,
  maxLength: Int = Int.MAX_VALUE,
  specialTokens: Boolean = true,
): Encoding {
  val options = encodeOptions(maxLength, specialTokens)
  return if (second == null) encode(text, options) else encodePair(text, second, options)
}

/** As [Tokenizer.encodeBatch], or with [seconds] as [Tokenizer.encodePairs]. */
public fun Tokenizer.encodeBatch(
  texts: List<String>,
  seconds: List<String>? = null,
  maxLength: Int = Int.MAX_VALUE,
  specialTokens: Boolean = true,
  padTo: Int? = null,
  padLeft: Boolean = false,
): TokenBatch {
  val padded = encodeOptions(maxLength, specialTokens).given(padTo, EncodeOptions::padTo)
  val options = if (padLeft) padded.padLeft() else padded
  return if (seconds == null) encodeBatch(texts, options) else encodePairs(texts, seconds, options)
}

/** The ids. */
public operator fun TokenBatch.component1(): Tensor = ids()

/** The attention mask. */
public operator fun TokenBatch.component2(): Tensor = attentionMask()

/** The type ids. */
public operator fun TokenBatch.component3(): Tensor = typeIds()

/** As [Embedder.embed], on a thread of [dispatcher]. Cancelling the coroutine stops it. */
public suspend fun Embedder.embedSuspending(
  texts: List<String>,
  options: EmbedOptions = EmbedOptions.defaults(),
  dispatcher: CoroutineDispatcher = Dispatchers.Default,
): Tensor = cancellablyOne(dispatcher) { embed(texts, options) }

/** As [Embedder.embedQueries], on a thread of [dispatcher]. Cancelling the coroutine stops it. */
public suspend fun Embedder.embedQueriesSuspending(
  texts: List<String>,
  options: EmbedOptions = EmbedOptions.defaults(),
  dispatcher: CoroutineDispatcher = Dispatchers.Default,
): Tensor = cancellablyOne(dispatcher) { embedQueries(texts, options) }

/** As [Reranker.score], on a thread of [dispatcher]. Cancelling the coroutine stops it. */
public suspend fun Reranker.scoreSuspending(
  query: String,
  texts: List<String>,
  options: RerankOptions = RerankOptions.defaults(),
  dispatcher: CoroutineDispatcher = Dispatchers.Default,
): Tensor = cancellablyOne(dispatcher) { score(query, texts, options) }
