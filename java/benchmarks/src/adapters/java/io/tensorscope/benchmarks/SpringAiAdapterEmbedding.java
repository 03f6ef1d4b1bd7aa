package io.tensorscope.benchmarks;

import io.tensorscope.springai.RequestLimit;
import io.tensorscope.springai.TensorScopeEmbeddingModel;
import io.tensorscope.text.EmbedOptions;
import io.tensorscope.text.Embedder;
import java.io.IOException;
import java.nio.file.Path;
import org.springframework.ai.document.Document;
import org.springframework.ai.embedding.EmbeddingModel;
import org.springframework.ai.embedding.EmbeddingOptions;
import org.springframework.ai.embedding.TokenCountBatchingStrategy;

/** Ours, set up to give the vectors of Spring AI's own model, and called in the same way. */
public final class SpringAiAdapterEmbedding {
  private SpringAiAdapterEmbedding() {}

  public static void main(String[] args) throws IOException {
    Embedder embedder =
        Embedder.load(Path.of(args[0]), EmbedOptions.defaults().maxLength(128).normalize(false));
    EmbeddingModel model = new TensorScopeEmbeddingModel(embedder, new RequestLimit(128 << 20));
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
