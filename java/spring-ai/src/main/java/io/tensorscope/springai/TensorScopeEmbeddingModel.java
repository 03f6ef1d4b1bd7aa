package io.tensorscope.springai;

import io.micrometer.observation.ObservationRegistry;
import io.tensorscope.Tensor;
import io.tensorscope.text.EmbedOptions;
import io.tensorscope.text.Embedder;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.springframework.ai.chat.metadata.DefaultUsage;
import org.springframework.ai.document.Document;
import org.springframework.ai.document.MetadataMode;
import org.springframework.ai.embedding.Embedding;
import org.springframework.ai.embedding.EmbeddingModel;
import org.springframework.ai.embedding.EmbeddingOptions;
import org.springframework.ai.embedding.EmbeddingRequest;
import org.springframework.ai.embedding.EmbeddingResponse;
import org.springframework.ai.embedding.EmbeddingResponseMetadata;
import org.springframework.ai.embedding.observation.DefaultEmbeddingModelObservationConvention;
import org.springframework.ai.embedding.observation.EmbeddingModelObservationContext;
import org.springframework.ai.embedding.observation.EmbeddingModelObservationDocumentation;

/**
 * An {@link Embedder} as Spring AI's embedding model. A lone {@code String} is embedded as a query,
 * since that is how vector stores pass one. All else is embedded as documents.
 */
public final class TensorScopeEmbeddingModel implements EmbeddingModel, AutoCloseable {
  static final String PROVIDER = "tensorscope";

  private final Embedder embedder;
  private final RequestLimit limit;
  private final MetadataMode metadataMode;
  private final ObservationRegistry observations;

  /** Takes over an embedder. It embeds no metadata, and reports no observations. */
  public TensorScopeEmbeddingModel(Embedder embedder, RequestLimit limit) {
    this(embedder, limit, MetadataMode.NONE, ObservationRegistry.NOOP);
  }

  /** Takes over an embedder. The mode says which of a document's metadata goes before its text. */
  public TensorScopeEmbeddingModel(
      Embedder embedder,
      RequestLimit limit,
      MetadataMode metadataMode,
      ObservationRegistry observations) {
    this.embedder = Objects.requireNonNull(embedder, "embedder");
    this.limit = Objects.requireNonNull(limit, "limit");
    this.metadataMode = Objects.requireNonNull(metadataMode, "metadataMode");
    this.observations = Objects.requireNonNull(observations, "observations");
  }

  @Override
  public EmbeddingResponse call(EmbeddingRequest request) {
    return observed(request, false);
  }

  @Override
  public float[] embed(String text) {
    return embedOne(text, true);
  }

  @Override
  public float[] embed(Document document) {
    return embedOne(getEmbeddingContent(document), false);
  }

  /** As in Spring AI's own model, so that its stored vectors stay valid. */
  @Override
  public String getEmbeddingContent(Document document) {
    return document.getFormattedContent(metadataMode);
  }

  @Override
  public int dimensions() {
    return embedder.dimensions();
  }

  private float[] embedOne(String text, boolean isQuery) {
    List<String> texts = Collections.singletonList(text);
    EmbeddingRequest request = new EmbeddingRequest(texts, EmbeddingOptions.builder().build());
    return observed(request, isQuery).getResult().getOutput();
  }

  private EmbeddingResponse observed(EmbeddingRequest request, boolean areQueries) {
    EmbeddingModelObservationContext context =
        EmbeddingModelObservationContext.builder()
            .embeddingRequest(request)
            .provider(PROVIDER)
            .build();
    return EmbeddingModelObservationDocumentation.EMBEDDING_MODEL_OPERATION
        .observation(
            null, new DefaultEmbeddingModelObservationConvention(), () -> context, observations)
        .observe(
            () -> {
              context.setResponse(limit.call(() -> respond(request, areQueries)));
              return context.getResponse();
            });
  }

  private EmbeddingResponse respond(EmbeddingRequest request, boolean areQueries) {
    AtomicLong tokens = new AtomicLong();
    EmbedOptions options = EmbedOptions.defaults().onProgress(it -> tokens.set(it.doneTokens()));
    if (request.getOptions() != null && request.getOptions().getDimensions() != null) {
      options = options.dimensions(request.getOptions().getDimensions());
    }
    List<String> texts = request.getInstructions();
    Tensor vectors =
        areQueries ? embedder.embedQueries(texts, options) : embedder.embed(texts, options);
    float[][] rows = vectors.toNestedArray(float[][].class);
    DefaultUsage usage = new DefaultUsage((int) Math.min(tokens.get(), Integer.MAX_VALUE), 0);
    return new EmbeddingResponse(
        IntStream.range(0, rows.length).mapToObj(i -> new Embedding(rows[i], i)).toList(),
        new EmbeddingResponseMetadata(embedder.name(), usage));
  }

  /** Closes the embedder. */
  @Override
  public void close() {
    embedder.close();
  }
}
