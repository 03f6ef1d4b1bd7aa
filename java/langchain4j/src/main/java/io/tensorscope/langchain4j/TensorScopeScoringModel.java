package io.tensorscope.langchain4j;

import dev.langchain4j.data.segment.TextSegment;
import dev.langchain4j.model.output.Response;
import dev.langchain4j.model.output.TokenUsage;
import dev.langchain4j.model.scoring.ScoringModel;
import io.tensorscope.ScopeOptions;
import io.tensorscope.TensorScope;
import io.tensorscope.text.RerankOptions;
import io.tensorscope.text.Reranker;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;

/** A {@link Reranker} as LangChain4j's scoring model. */
public final class TensorScopeScoringModel implements ScoringModel, AutoCloseable {
  private final Reranker reranker;
  private final ScopeOptions request;

  /** Takes over a reranker. A call is limited only by the caller's scope and the process. */
  public TensorScopeScoringModel(Reranker reranker) {
    this(reranker, Long.MAX_VALUE);
  }

  /** Takes over a reranker, and gives each call this much native memory at most. */
  public TensorScopeScoringModel(Reranker reranker, long requestLimitBytes) {
    this.reranker = Objects.requireNonNull(reranker, "reranker");
    request = ScopeOptions.named("scoring request").limit(requestLimitBytes);
  }

  @Override
  public Response<List<Double>> scoreAll(List<TextSegment> segments, String query) {
    List<String> texts = segments.stream().map(it -> it == null ? null : it.text()).toList();
    AtomicLong tokens = new AtomicLong();
    RerankOptions options = RerankOptions.defaults().onProgress(it -> tokens.set(it.doneTokens()));
    try (TensorScope scope = TensorScope.open(request)) {
      double[] scores = reranker.score(query, texts, options).toDoubleArray();
      TokenUsage usage = new TokenUsage((int) Math.min(tokens.get(), Integer.MAX_VALUE));
      return Response.from(Arrays.stream(scores).boxed().toList(), usage);
    }
  }

  /** Closes the reranker. */
  @Override
  public void close() {
    reranker.close();
  }
}
