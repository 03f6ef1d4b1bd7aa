package io.tensorscope.texttests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.langchain4j.data.embedding.Embedding;
import dev.langchain4j.data.segment.TextSegment;
import dev.langchain4j.store.embedding.CosineSimilarity;
import dev.langchain4j.store.embedding.EmbeddingMatch;
import dev.langchain4j.store.embedding.EmbeddingSearchRequest;
import dev.langchain4j.store.embedding.EmbeddingStore;
import dev.langchain4j.store.embedding.filter.Filter;
import io.tensorscope.TensorOutOfMemoryException;
import io.tensorscope.langchain4j.TensorScopeEmbeddingStore;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What LangChain4j's kits leave out: many blocks, limits and threads. */
class EmbeddingStoreTest {
  private static final int WIDTH = 24;

  private static Embedding vector(Random random) {
    float[] values = new float[WIDTH];
    for (int i = 0; i < WIDTH; i++) {
      values[i] = (float) random.nextGaussian();
    }
    return Embedding.from(values);
  }

  private static List<String> nearest(EmbeddingStore<?> store, Embedding query, int count) {
    var request = EmbeddingSearchRequest.builder().queryEmbedding(query).maxResults(count).build();
    return store.search(request).matches().stream().map(EmbeddingMatch::embeddingId).toList();
  }

  @Test
  void searchAgreesWithAPlainMapThroughAdditionsAndRemovals() {
    Random random = new Random(16);
    Map<String, Embedding> plain = new HashMap<>();
    try (var store = new TensorScopeEmbeddingStore<String>()) {
      for (int round = 0; round < 400; round++) {
        List<String> ids =
            random.ints(1 + random.nextInt(90), 0, 500).mapToObj(String::valueOf).toList();
        if (random.nextInt(100) < (round / 50 % 2 == 0 ? 80 : 10)) {
          List<Embedding> vectors = ids.stream().map(id -> vector(random)).toList();
          store.addAll(ids, vectors, ids);
          IntStream.range(0, ids.size()).forEach(i -> plain.put(ids.get(i), vectors.get(i)));
        } else {
          store.removeAll(ids);
          ids.forEach(plain::remove);
        }
        Embedding query = vector(random);
        Comparator<String> bestFirst =
            Comparator.comparingDouble(id -> -CosineSimilarity.between(plain.get(id), query));
        assertThat(nearest(store, query, 10))
            .isEqualTo(plain.keySet().stream().sorted(bestFirst).limit(10).toList());
        assertThat(store.size()).isEqualTo(plain.size());
        assertThat(store.usedBytes()).isLessThan(16_384 + 4L * Float.BYTES * WIDTH * plain.size());
      }
    }
  }

  @Test
  void anAdditionThatFailsAddsNothing() {
    Embedding one = vector(new Random(1));
    try (var store = new TensorScopeEmbeddingStore<String>(64 << 10)) {
      store.add("kept", one);
      assertThatExceptionOfType(TensorOutOfMemoryException.class)
          .isThrownBy(() -> store.addAll(Collections.nCopies(1000, one)));
      assertThatIllegalArgumentException()
          .isThrownBy(() -> store.add(Embedding.from(new float[] {1, 2})))
          .withMessageContaining("24 dimensions");
      float[] broken = one.vector().clone();
      broken[3] = Float.NaN;
      assertThatIllegalArgumentException()
          .isThrownBy(() -> store.addAll(List.of(one, Embedding.from(broken))))
          .withMessageContaining("embeddings[1]");
      assertThat(nearest(store, one, Integer.MAX_VALUE)).containsExactly("kept");
    }
  }

  @Test
  void aFullStoreTakesAVectorForEachThatIsRemoved() {
    Random random = new Random(1);
    int limit = 256 << 10;
    List<String> ids = new ArrayList<>();
    try (var store = new TensorScopeEmbeddingStore<String>(limit)) {
      assertThatExceptionOfType(TensorOutOfMemoryException.class)
          .isThrownBy(() -> Stream.generate(() -> store.add(vector(random))).forEach(ids::add));
      assertThat(ids.size() * WIDTH * Float.BYTES).isGreaterThan(limit * 9 / 10);
      for (int round = 0; round < 30; round++) {
        store.removeAll(ids.subList(60 * round, 60 * (round + 1)));
        Stream.generate(() -> vector(random)).limit(50).forEach(store::add);
      }
      assertThat(store.size()).isEqualTo(ids.size() - 300);
    }
  }

  @Test
  void aFullStoreThatShrinksDuringASearchLosesNothing() {
    Random random = new Random(1);
    int limit = 256 << 10;
    List<String> ids = new ArrayList<>();
    try (var store = new TensorScopeEmbeddingStore<TextSegment>(limit)) {
      Runnable fill =
          () ->
              assertThatExceptionOfType(TensorOutOfMemoryException.class)
                  .isThrownBy(
                      () ->
                          Stream.generate(() -> store.add(vector(random), TextSegment.from("a")))
                              .forEach(ids::add));
      fill.run();
      int capacity = ids.size();
      List<String> removed =
          IntStream.range(0, capacity).filter(i -> i % 3 > 0).mapToObj(ids::get).toList();
      Filter removing =
          metadata -> {
            store.removeAll(removed);
            return true;
          };
      Embedding query = vector(random);
      store.search(EmbeddingSearchRequest.builder().queryEmbedding(query).filter(removing).build());

      ids.removeAll(Set.copyOf(removed));
      assertThat(Set.copyOf(nearest(store, query, capacity))).isEqualTo(Set.copyOf(ids));
      assertThat(store.usedBytes()).isGreaterThan((long) ids.size() * WIDTH * Float.BYTES);
      fill.run();
      assertThat(store.size()).isEqualTo(ids.size()).isGreaterThan(capacity * 9 / 10);
      assertThat(store.usedBytes()).isLessThanOrEqualTo(limit);
    }
  }

  @Test
  void anEmptiedStoreTakesAnotherWidthAndAZeroVector() {
    try (var store = new TensorScopeEmbeddingStore<String>()) {
      store.remove(store.add(vector(new Random(1))));
      assertThat(store.usedBytes()).isZero();
      store.add("zero", Embedding.from(new float[2]));
      store.add("opposite", Embedding.from(new float[] {-1, 0}));
      assertThat(nearest(store, Embedding.from(new float[] {3, 0}), 5))
          .containsExactly("zero", "opposite");
    }
  }

  @Test
  void aSearchFindsAVectorOnceHoweverItIsMovedOrReplacedMeanwhile() throws Exception {
    Embedding target = vector(new Random(1));
    try (var store = new TensorScopeEmbeddingStore<String>()) {
      store.add("target", target);
      CompletableFuture<?> churn =
          CompletableFuture.runAsync(
              () -> {
                Random random = new Random(2);
                for (int round = 0; round < 1000; round++) {
                  store.removeAll(
                      store.addAll(Stream.generate(() -> vector(random)).limit(40).toList()));
                  store.add("target", target);
                }
              });
      do {
        assertThat(nearest(store, target, 2)).startsWith("target").doesNotHaveDuplicates();
      } while (!churn.isDone());
      churn.get();
    }
  }
}
