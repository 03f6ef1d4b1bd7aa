package io.tensorscope.benchmarks;

import dev.langchain4j.data.embedding.Embedding;
import dev.langchain4j.data.segment.TextSegment;
import dev.langchain4j.model.embedding.EmbeddingModel;
import io.tensorscope.langchain4j.TensorScopeEmbeddingModel;
import io.tensorscope.text.EmbedOptions;
import io.tensorscope.text.Embedder;
import java.io.IOException;
import java.nio.file.Path;

/** Ours, set up to give the vectors of LangChain4j's own MiniLM. */
public final class LangChain4jAdapterEmbedding {
  private LangChain4jAdapterEmbedding() {}

  public static void main(String[] args) throws IOException {
    EmbeddingModel model =
        new TensorScopeEmbeddingModel(
            Embedder.load(Path.of(args[0]), EmbedOptions.defaults().maxLength(128)));
    EmbeddingRun.measure(
        args,
        texts ->
            model.embedAll(texts.stream().map(TextSegment::from).toList()).content().stream()
                .map(Embedding::vector)
                .toList());
  }
}
