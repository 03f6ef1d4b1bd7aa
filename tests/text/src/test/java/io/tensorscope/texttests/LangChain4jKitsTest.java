package io.tensorscope.texttests;

import dev.langchain4j.data.segment.TextSegment;
import dev.langchain4j.model.embedding.EmbeddingModel;
import dev.langchain4j.model.embedding.common.AbstractEmbeddingModelIT;
import dev.langchain4j.model.embedding.listener.EmbeddingModelListener;
import dev.langchain4j.store.embedding.EmbeddingStore;
import dev.langchain4j.store.embedding.EmbeddingStoreWithFilteringIT;
import dev.langchain4j.store.embedding.EmbeddingStoreWithRemovalIT;
import io.tensorscope.langchain4j.TensorScopeEmbeddingModel;
import io.tensorscope.langchain4j.TensorScopeEmbeddingStore;
import io.tensorscope.text.EmbedOptions;
import io.tensorscope.text.Embedder;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Nested;

/** LangChain4j's own tests of embedding models and stores. */
class LangChain4jKitsTest {
  private static final TensorScopeEmbeddingModel MODEL =
      new TensorScopeEmbeddingModel(Models.miniLm(EmbedOptions.defaults()));

  private final TensorScopeEmbeddingStore<TextSegment> store = new TensorScopeEmbeddingStore<>();

  @AfterEach
  void closeStore() {
    store.close();
  }

  @AfterAll
  static void closeModel() {
    MODEL.close();
  }

  @Nested
  class Model extends AbstractEmbeddingModelIT {
    @Override
    protected List<EmbeddingModel> models() {
      // JUnit closes it after each test.
      return List.of(
          new TensorScopeEmbeddingModel(
              Models.miniLm(EmbedOptions.defaults().queryPrefix("query: "))));
    }

    @Override
    protected EmbeddingModel modelWith(EmbeddingModelListener listener) {
      return MODEL.addListener(listener);
    }

    @Override
    protected EmbeddingModel failingModelWith(EmbeddingModelListener listener) {
      Embedder closed = Models.miniLm(EmbedOptions.defaults());
      closed.close();
      return new TensorScopeEmbeddingModel(closed).addListener(listener);
    }

    @Override
    protected boolean supportsInputTypeParameter() {
      return true;
    }

    @Override
    protected boolean supportsDimensionsParameter() {
      return true;
    }

    @Override
    protected boolean supportsImageInput() {
      return false;
    }
  }

  @Nested
  class Filtering extends EmbeddingStoreWithFilteringIT {
    @Override
    protected EmbeddingStore<TextSegment> embeddingStore() {
      return store;
    }

    @Override
    protected EmbeddingModel embeddingModel() {
      return MODEL;
    }

    @Override
    protected boolean supportsContains() {
      return true;
    }
  }

  @Nested
  class Removal extends EmbeddingStoreWithRemovalIT {
    @Override
    protected EmbeddingStore<TextSegment> embeddingStore() {
      return store;
    }

    @Override
    protected EmbeddingModel embeddingModel() {
      return MODEL;
    }
  }
}
