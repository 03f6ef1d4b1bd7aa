package io.tensorscope.langchain4j;

import static io.tensorscope.DType.FLOAT32;

import dev.langchain4j.data.embedding.Embedding;
import dev.langchain4j.data.segment.TextSegment;
import dev.langchain4j.store.embedding.CosineSimilarity;
import dev.langchain4j.store.embedding.EmbeddingMatch;
import dev.langchain4j.store.embedding.EmbeddingSearchRequest;
import dev.langchain4j.store.embedding.EmbeddingSearchResult;
import dev.langchain4j.store.embedding.EmbeddingStore;
import dev.langchain4j.store.embedding.RelevanceScore;
import dev.langchain4j.store.embedding.filter.Filter;
import io.tensorscope.Index;
import io.tensorscope.Tensor;
import io.tensorscope.TensorScope;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;

/**
 * An embedding store in this process, whose search is exact. The vectors are in native memory and
 * count against its limit. Ids and segments are on the heap. Any number of threads may use it at
 * once, and searches do not wait for each other.
 *
 * <p>Adding an id again replaces what it had. An addition that is refused memory adds nothing. The
 * memory of removed vectors comes free when the searches that began before their removal end.
 *
 * @param <T> what a vector stands for. Filters need it to be a {@link TextSegment}
 */
public final class TensorScopeEmbeddingStore<T> implements EmbeddingStore<T>, AutoCloseable {
  private final TensorScope holder;
  private final VectorTable<T> table;

  /** Guards the table. No filter runs under it. */
  private final ReentrantLock lock = new ReentrantLock();

  private record Candidate<T>(double cosine, VectorTable.Entry<T> entry, Tensor block, int row) {}

  /** Makes an empty store that may take what the process limit allows. */
  public TensorScopeEmbeddingStore() {
    this(Long.MAX_VALUE);
  }

  /** Makes an empty store whose vectors may take this much memory. */
  public TensorScopeEmbeddingStore(long limitBytes) {
    holder = TensorScope.create("embedding store", limitBytes);
    table = new VectorTable<>(holder);
  }

  @Override
  public String add(Embedding embedding) {
    return add(embedding, null);
  }

  @Override
  public void add(String id, Embedding embedding) {
    add(id, embedding, null);
  }

  @Override
  public String add(Embedding embedding, T embedded) {
    String id = generateIds(1).get(0);
    add(id, embedding, embedded);
    return id;
  }

  /** Adds a vector, and what it stands for, under a given id. */
  public void add(String id, Embedding embedding, T embedded) {
    addAll(
        Collections.singletonList(id),
        Collections.singletonList(embedding),
        Collections.singletonList(embedded));
  }

  @Override
  public List<String> addAll(List<Embedding> embeddings) {
    return addAll(embeddings, null);
  }

  @Override
  public void addAll(List<String> ids, List<Embedding> embeddings, List<T> embedded) {
    List<T> items = embedded != null ? embedded : Collections.nCopies(ids.size(), null);
    if (ids.size() != embeddings.size() || ids.size() != items.size()) {
      throw new IllegalArgumentException(
          "there are %d ids, %d embeddings and %d embedded items"
              .formatted(ids.size(), embeddings.size(), items.size()));
    }
    List<VectorTable.Entry<T>> entries = new ArrayList<>();
    List<float[]> vectors = new ArrayList<>();
    Iterator<String> nextId = ids.iterator();
    Iterator<T> nextItem = items.iterator();
    for (Embedding embedding : embeddings) {
      String id = nextId.next();
      int position = vectors.size();
      if (id == null || id.isBlank() || embedding == null) {
        throw new IllegalArgumentException("item " + position + " has no id or no embedding");
      }
      vectors.add(embedding.vector());
      if (embedding.dimension() != vectors.get(0).length) {
        throw new IllegalArgumentException(
            "embeddings[%d] has %d dimensions, and the first has %d"
                .formatted(position, embedding.dimension(), vectors.get(0).length));
      }
      double scale = unitScale(embedding, () -> "embeddings[" + position + "]");
      entries.add(new VectorTable.Entry<>(id, nextItem.next(), scale));
    }
    if (!entries.isEmpty()) {
      change(() -> table.put(entries, vectors));
    }
  }

  /** What gives a vector a length of 1, or 0 if it has no length. */
  private static double unitScale(Embedding embedding, Supplier<String> name) {
    double squares = 0;
    for (float value : embedding.vector()) {
      squares += (double) value * value;
    }
    if (embedding.dimension() == 0 || !Float.isFinite((float) Math.sqrt(squares))) {
      throw new IllegalArgumentException(name.get() + " is empty, or its length is not finite");
    }
    return squares == 0 ? 0 : 1 / Math.sqrt(squares);
  }

  @Override
  public void removeAll(Collection<String> ids) {
    List<String> copy = ids == null ? List.of() : new ArrayList<>(ids);
    change(() -> table.remove(copy));
  }

  @Override
  public void removeAll(Filter filter) {
    if (filter == null) {
      throw new IllegalArgumentException("filter cannot be null");
    }
    List<VectorTable.Entry<T>> matching =
        locked(table::entries).stream().filter(entry -> matches(filter, entry)).toList();
    change(() -> table.removeEntries(matching));
  }

  @Override
  public void removeAll() {
    change(table::clear);
  }

  @Override
  public EmbeddingSearchResult<T> search(EmbeddingSearchRequest request) {
    Embedding query = request.queryEmbedding();
    double scale = unitScale(query, () -> "the query");
    try (TensorScope scope = TensorScope.open("embedding search")) {
      List<VectorTable.Rows<T>> blocks =
          locked(
              () -> {
                table.requireWidth(query.dimension());
                return table.snapshot();
              });
      Tensor unit = Tensor.of(query.vectorAsDoubleArray()).multiply(scale).astype(FLOAT32);
      PriorityQueue<Candidate<T>> best =
          new PriorityQueue<>(Comparator.comparingDouble(Candidate::cosine));
      blocks.forEach(rows -> offer(rows, unit, request, best));
      return new EmbeddingSearchResult<>(
          best.stream()
              .map(candidate -> match(candidate, query))
              .filter(match -> match.score() >= request.minScore())
              .sorted(Comparator.comparingDouble(match -> -match.score()))
              .toList());
    }
  }

  /** The filter is asked only about rows that would otherwise be among the best so far. */
  private static <T> void offer(
      VectorTable.Rows<T> rows,
      Tensor unitQuery,
      EmbeddingSearchRequest request,
      PriorityQueue<Candidate<T>> best) {
    float[] products;
    try (Tensor result = rows.vectors().matmul(unitQuery)) {
      products = result.toFloatArray();
    }
    // A little under the least score, for rounding. The exact one is checked afterwards.
    double floor = CosineSimilarity.fromRelevanceScore(request.minScore()) - 1e-3;
    for (int row = 0; row < products.length; row++) {
      VectorTable.Entry<T> entry = rows.entries().get(row);
      double cosine = entry == null ? Double.NaN : products[row] * entry.scale();
      boolean isFull = best.size() == request.maxResults();
      if (cosine > (isFull ? best.peek().cosine : floor) && matches(request.filter(), entry)) {
        best.add(new Candidate<>(cosine, entry, rows.vectors(), row));
        if (isFull) {
          best.remove();
        }
      }
    }
  }

  /** Its score is LangChain4j's own, to the last bit. */
  private static <T> EmbeddingMatch<T> match(Candidate<T> found, Embedding query) {
    try (Tensor row = found.block.slice(Index.at(found.row))) {
      Embedding embedding = Embedding.from(row.toFloatArray());
      double score =
          RelevanceScore.fromCosineSimilarity(CosineSimilarity.between(embedding, query));
      return new EmbeddingMatch<>(score, found.entry.id(), embedding, found.entry.embedded());
    }
  }

  private static boolean matches(Filter filter, VectorTable.Entry<?> entry) {
    if (filter == null) {
      return true;
    } else if (entry.embedded() instanceof TextSegment segment) {
      return filter.test(segment.metadata());
    } else if (entry.embedded() == null) {
      return false;
    }
    throw new UnsupportedOperationException(
        "a filter needs a TextSegment, not a " + entry.embedded().getClass().getName());
  }

  /** Returns the number of vectors. */
  public int size() {
    return locked(table::size);
  }

  /** Returns the native memory that the vectors take, with the room for more. */
  public long usedBytes() {
    return table.usedBytes();
  }

  /** Frees the vectors, once the searches in progress have finished. Closing again does nothing. */
  @Override
  public void close() {
    lock.lock();
    try {
      table.close();
    } finally {
      lock.unlock();
    }
  }

  /** In the store's own scope, so that the caller's cannot stop it halfway. */
  private void change(TensorScope.Action<RuntimeException> action) {
    locked(
        () -> {
          holder.runInside(action);
          return null;
        });
  }

  private <R> R locked(Supplier<R> action) {
    lock.lock();
    try {
      if (holder.isClosed()) {
        throw new IllegalStateException("the embedding store is closed");
      }
      return action.get();
    } finally {
      lock.unlock();
    }
  }
}
