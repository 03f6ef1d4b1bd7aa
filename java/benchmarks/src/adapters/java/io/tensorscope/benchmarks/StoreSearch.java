package io.tensorscope.benchmarks;

import dev.langchain4j.data.embedding.Embedding;
import dev.langchain4j.store.embedding.EmbeddingMatch;
import dev.langchain4j.store.embedding.EmbeddingSearchRequest;
import dev.langchain4j.store.embedding.EmbeddingStore;
import dev.langchain4j.store.embedding.inmemory.InMemoryEmbeddingStore;
import io.tensorscope.langchain4j.TensorScopeEmbeddingStore;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Prints the seconds of each search in our store and in LangChain4j's, and whether they agree. */
public final class StoreSearch {
  private static final int VECTORS = 100_000;
  private static final int WIDTH = 384;
  private static final int WARM_UP_SEARCHES = 20;
  private static final int SEARCHES = 50;

  private StoreSearch() {}

  public static void main(String[] args) {
    Random random = new Random(1);
    List<Embedding> vectors = Stream.generate(() -> vector(random)).limit(VECTORS).toList();
    List<String> ids = IntStream.range(0, VECTORS).mapToObj(String::valueOf).toList();
    List<EmbeddingStore<String>> stores =
        List.of(new TensorScopeEmbeddingStore<>(), new InMemoryEmbeddingStore<>());
    stores.forEach(store -> store.addAll(ids, vectors, ids));

    for (int i = -WARM_UP_SEARCHES; i < SEARCHES; i++) {
      EmbeddingSearchRequest request =
          EmbeddingSearchRequest.builder().queryEmbedding(vector(random)).maxResults(10).build();
      long start = System.nanoTime();
      List<EmbeddingMatch<String>> ours = stores.get(0).search(request).matches();
      long middle = System.nanoTime();
      List<EmbeddingMatch<String>> theirs = stores.get(1).search(request).matches();
      long end = System.nanoTime();
      if (i >= 0) {
        System.out.println(
            (middle - start) / 1e9 + " " + (end - middle) / 1e9 + " " + ours.equals(theirs));
      }
    }
  }

  private static Embedding vector(Random random) {
    return Embedding.from(
        Stream.generate(() -> (float) random.nextGaussian()).limit(WIDTH).toList());
  }
}
