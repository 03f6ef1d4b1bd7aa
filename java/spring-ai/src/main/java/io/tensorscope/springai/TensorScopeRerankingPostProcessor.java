package io.tensorscope.springai;

import io.tensorscope.text.Reranker;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.springframework.ai.document.Document;
import org.springframework.ai.rag.Query;
import org.springframework.ai.rag.postretrieval.document.DocumentPostProcessor;

/** Orders retrieved documents by a {@link Reranker}, gives them its scores, and keeps the best. */
public final class TensorScopeRerankingPostProcessor
    implements DocumentPostProcessor, AutoCloseable {
  private final Reranker reranker;
  private final RequestLimit limit;
  private final int topK;

  /** Takes over a reranker. At most {@code topK} documents are kept. */
  public TensorScopeRerankingPostProcessor(Reranker reranker, RequestLimit limit, int topK) {
    if (topK < 1) {
      throw new IllegalArgumentException("topK must be at least 1, not " + topK);
    }
    this.reranker = Objects.requireNonNull(reranker, "reranker");
    this.limit = Objects.requireNonNull(limit, "limit");
    this.topK = topK;
  }

  /** A document that has no text is scored as an empty one. Equal scores keep their order. */
  @Override
  public List<Document> process(Query query, List<Document> documents) {
    List<String> texts =
        documents.stream().map(it -> it == null ? null : it.isText() ? it.getText() : "").toList();
    double[] scores = limit.call(() -> reranker.score(query.text(), texts).toDoubleArray());
    return IntStream.range(0, scores.length)
        .boxed()
        .sorted(Comparator.comparingDouble(i -> -scores[i]))
        .limit(topK)
        .map(i -> documents.get(i).mutate().score(scores[i]).build())
        .toList();
  }

  /** Closes the reranker. */
  @Override
  public void close() {
    reranker.close();
  }
}
