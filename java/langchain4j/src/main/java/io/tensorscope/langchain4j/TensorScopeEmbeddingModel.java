package io.tensorscope.langchain4j;

import dev.langchain4j.data.embedding.Embedding;
import dev.langchain4j.model.embedding.EmbeddingModel;
import dev.langchain4j.model.embedding.request.EmbeddingInput;
import dev.langchain4j.model.embedding.request.EmbeddingInputType;
import dev.langchain4j.model.embedding.request.EmbeddingParameter;
import dev.langchain4j.model.embedding.request.EmbeddingRequest;
import dev.langchain4j.model.embedding.request.EmbeddingRequestParameters;
import dev.langchain4j.model.embedding.response.EmbeddingResponse;
import dev.langchain4j.model.output.Response;
import dev.langchain4j.model.output.TokenUsage;
import io.tensorscope.ScopeOptions;
import io.tensorscope.Tensor;
import io.tensorscope.TensorScope;
import io.tensorscope.text.EmbedOptions;
import io.tensorscope.text.Embedder;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;

/**
 * An {@link Embedder} as LangChain4j's embedding model.
 *
 * <pre>{@code
 * EmbeddingModel model = new TensorScopeEmbeddingModel(Embedder.load(folder));
 * }</pre>
 *
 * <p>A lone {@code String} is embedded as a query, since that is how retrievers pass one. Segments
 * are documents, unless a request gives their type.
 */
public final class TensorScopeEmbeddingModel implements EmbeddingModel, AutoCloseable {
  private final Embedder embedder;
  private final ScopeOptions request;

  /** Takes over an embedder. A call is limited only by the caller's scope and the process. */
  public TensorScopeEmbeddingModel(Embedder embedder) {
    this(embedder, Long.MAX_VALUE);
  }

  /** Takes over an embedder, and gives each call this much native memory at most. */
  public TensorScopeEmbeddingModel(Embedder embedder, long requestLimitBytes) {
    this.embedder = Objects.requireNonNull(embedder, "embedder");
    request = ScopeOptions.named("embedding request").limit(requestLimitBytes);
  }

  @Override
  public Response<Embedding> embed(String text) {
    EmbeddingResponse response =
        embed(EmbeddingRequest.builder().input(text).inputType(EmbeddingInputType.QUERY).build());
    return Response.from(response.embeddings().get(0), response.metadata().tokenUsage());
  }

  @Override
  public EmbeddingResponse doEmbed(EmbeddingRequest asked) {
    List<String> texts = asked.inputs().stream().map(EmbeddingInput::text).toList();
    AtomicLong tokens = new AtomicLong();
    EmbedOptions options = EmbedOptions.defaults().onProgress(it -> tokens.set(it.doneTokens()));
    if (asked.dimensions() != null) {
      options = options.dimensions(asked.dimensions());
    }
    try (TensorScope scope = TensorScope.open(request)) {
      boolean areQueries = asked.inputType() == EmbeddingInputType.QUERY;
      Tensor vectors =
          areQueries ? embedder.embedQueries(texts, options) : embedder.embed(texts, options);
      return EmbeddingResponse.builder()
          .embeddings(
              Arrays.stream(vectors.toNestedArray(float[][].class)).map(Embedding::from).toList())
          .modelName(modelName())
          .tokenUsage(new TokenUsage((int) Math.min(tokens.get(), Integer.MAX_VALUE)))
          .build();
    }
  }

  @Override
  public Set<EmbeddingParameter<?>> supportedParameters() {
    return Set.of(EmbeddingRequestParameters.INPUT_TYPE, EmbeddingRequestParameters.DIMENSIONS);
  }

  @Override
  public int dimension() {
    return embedder.dimensions();
  }

  @Override
  public String modelName() {
    return embedder.name();
  }

  /** Closes the embedder. */
  @Override
  public void close() {
    embedder.close();
  }
}
