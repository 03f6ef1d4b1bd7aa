package io.tensorscope.benchmarks;

import dev.langchain4j.data.embedding.Embedding;
import dev.langchain4j.data.segment.TextSegment;
import dev.langchain4j.model.embedding.EmbeddingModel;
import dev.langchain4j.model.embedding.onnx.allminilml6v2.AllMiniLmL6V2EmbeddingModel;
import java.io.IOException;
import java.util.List;

/** LangChain4j's own MiniLM, whose jar has the same ONNX file. */
public final class LangChain4jEmbedding {
  private LangChain4jEmbedding() {}

  public static void main(String[] args) throws IOException {
    EmbeddingModel model = new AllMiniLmL6V2EmbeddingModel();
    EmbeddingRun.measure(
        args,
        texts -> {
          List<TextSegment> segments = texts.stream().map(TextSegment::from).toList();
          return model.embedAll(segments).content().stream().map(Embedding::vector).toList();
        });
  }
}
