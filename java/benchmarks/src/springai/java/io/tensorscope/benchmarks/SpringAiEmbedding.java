package io.tensorscope.benchmarks;

import java.nio.file.Path;
import org.springframework.ai.document.Document;
import org.springframework.ai.embedding.EmbeddingOptions;
import org.springframework.ai.embedding.TokenCountBatchingStrategy;
import org.springframework.ai.transformers.TransformersEmbeddingModel;

/** Spring AI's own model, called in batches as a vector store calls it. */
public final class SpringAiEmbedding {
  private SpringAiEmbedding() {}

  public static void main(String[] args) throws Exception {
    TransformersEmbeddingModel model = new TransformersEmbeddingModel();
    model.setDisableCaching(true);
    model.setModelResource(Path.of(args[0], "onnx/model.onnx").toUri().toString());
    model.setTokenizerResource("classpath:onnx/all-MiniLM-L6-v2/tokenizer.json");
    model.afterPropertiesSet();
    EmbeddingOptions options = EmbeddingOptions.builder().build();
    EmbeddingRun.measure(
        args,
        texts ->
            model.embed(
                texts.stream().map(Document::new).toList(),
                options,
                new TokenCountBatchingStrategy()));
  }
}
