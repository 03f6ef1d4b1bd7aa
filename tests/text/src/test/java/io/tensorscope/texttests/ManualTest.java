package io.tensorscope.texttests;

import static org.assertj.core.api.Assertions.assertThat;

import dev.langchain4j.data.segment.TextSegment;
import dev.langchain4j.rag.content.retriever.EmbeddingStoreContentRetriever;
import dev.langchain4j.rag.query.Query;
import io.tensorscope.Tensor;
import io.tensorscope.TensorScope;
import io.tensorscope.langchain4j.TensorScopeEmbeddingModel;
import io.tensorscope.langchain4j.TensorScopeEmbeddingStore;
import io.tensorscope.text.EmbedOptions;
import io.tensorscope.text.Embedder;
import io.tensorscope.text.EncodeOptions;
import io.tensorscope.text.Reranker;
import io.tensorscope.text.TokenBatch;
import io.tensorscope.text.Tokenizer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The code that docs/text.md quotes. */
class ManualTest {
  private final Path folder = Models.folder(Models.MINILM);
  private final List<String> documents =
      List.of("Bread needs yeast.", "The kitten naps on a couch.", "The train is late.");

  @Test
  void search() throws IOException {
    try (Embedder embedder = Embedder.load(folder);
        TensorScope scope = TensorScope.open("search", 64L << 20)) {
      Tensor vectors = embedder.embed(documents); // float32[documents, 384]
      Tensor query = embedder.embedQueries(List.of("Where is the cat?"));
      int[] best = query.matmul(vectors.transpose()).topK(2).indices().toIntArray();
      assertThat(best).hasSize(2).startsWith(1);
    }
  }

  @Test
  void rerank() throws IOException {
    Path rerankerFolder = Models.folder(Models.MS_MARCO);
    try (Reranker reranker = Reranker.load(rerankerFolder);
        TensorScope scope = TensorScope.open()) {
      float[] scores = reranker.score("What makes dough rise?", documents).toFloatArray();
      assertThat(scores[0]).isGreaterThan(scores[1]).isGreaterThan(scores[2]);
    }
  }

  @Test
  void tokenize() throws IOException {
    try (Tokenizer tokenizer = Tokenizer.load(folder.resolve("tokenizer.json"));
        TensorScope scope = TensorScope.open()) {
      int[] ids = tokenizer.encode("Hello, world!").ids(); // 101, 7592, 1010, 2088, 999, 102
      String text = tokenizer.decode(ids); // hello, world!
      long count = tokenizer.countTokens("Hello, world!"); // 4
      TokenBatch batch = tokenizer.encodeBatch(documents, EncodeOptions.defaults().maxLength(128));
      assertThat(ids).containsExactly(101, 7592, 1010, 2088, 999, 102);
      assertThat(text).isEqualTo("hello, world!");
      assertThat(count).isEqualTo(4);
      assertThat(batch.ids().shape().get(0)).isEqualTo(3);
    }
  }

  @Test
  void langChain4j() throws IOException {
    // In place of new AllMiniLmL6V2EmbeddingModel() and new InMemoryEmbeddingStore<>():
    var model =
        new TensorScopeEmbeddingModel(
            Embedder.load(folder, EmbedOptions.defaults().maxLength(128)));
    var store = new TensorScopeEmbeddingStore<TextSegment>();
    try (model;
        store) {
      List<TextSegment> segments = documents.stream().map(TextSegment::from).toList();
      store.addAll(model.embedAll(segments).content(), segments);
      var retriever = new EmbeddingStoreContentRetriever(store, model, 1);
      assertThat(retriever.retrieve(Query.from("Where is the cat?")))
          .map(it -> it.textSegment())
          .containsExactly(segments.get(1));
    }
  }
}
