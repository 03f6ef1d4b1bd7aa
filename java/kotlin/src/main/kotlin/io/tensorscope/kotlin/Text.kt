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

/** [Tokenizer.encode] with named arguments. */
public fun Tokenizer.encode(text: String, maxLength: Int = Int.MAX_VALUE, specialTokens: Boolean = true): Encoding =
  encode(text, encodeOptions(maxLength, specialTokens))

/** [Tokenizer.encodePair] with named arguments. */
public fun Tokenizer.encodePair(
  first: String,
  second: String,
  maxLength: Int = Int.MAX_VALUE,
  specialTokens: Boolean = true,
): Encoding = encodePair(first, second, encodeOptions(maxLength, specialTokens))

/** [Tokenizer.encodeBatch] with named arguments. */
public fun Tokenizer.encodeBatch(
  texts: List<String>,
  maxLength: Int = Int.MAX_VALUE,
  specialTokens: Boolean = true,
  padTo: Int? = null,
  padLeft: Boolean = false,
): TokenBatch = encodeBatch(texts, encodeOptions(maxLength, specialTokens).padded(padTo, padLeft))

/** [Tokenizer.encodePairs] with named arguments. */
public fun Tokenizer.encodePairs(
  firsts: List<String>,
  seconds: List<String>,
  maxLength: Int = Int.MAX_VALUE,
  specialTokens: Boolean = true,
  padTo: Int? = null,
  padLeft: Boolean = false,
): TokenBatch = encodePairs(firsts, seconds, encodeOptions(maxLength, specialTokens).padded(padTo, padLeft))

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
): Tensor = cancellably(dispatcher) { embed(texts, options) }

/** As [Embedder.embedQueries], on a thread of [dispatcher]. Cancelling the coroutine stops it. */
public suspend fun Embedder.embedQueriesSuspending(
  texts: List<String>,
  options: EmbedOptions = EmbedOptions.defaults(),
  dispatcher: CoroutineDispatcher = Dispatchers.Default,
): Tensor = cancellably(dispatcher) { embedQueries(texts, options) }

/** As [Reranker.score], on a thread of [dispatcher]. Cancelling the coroutine stops it. */
public suspend fun Reranker.scoreSuspending(
  query: String,
  texts: List<String>,
  options: RerankOptions = RerankOptions.defaults(),
  dispatcher: CoroutineDispatcher = Dispatchers.Default,
): Tensor = cancellably(dispatcher) { score(query, texts, options) }
