package io.tensorscope.springai;

import io.tensorscope.text.EmbedOptions;
import io.tensorscope.text.Embedder;
import io.tensorscope.text.LongTexts;
import io.tensorscope.text.Pooling;
import io.tensorscope.text.RerankOptions;
import io.tensorscope.text.Reranker;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.function.BiFunction;
import org.springframework.ai.document.MetadataMode;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.core.io.Resource;
import org.springframework.util.unit.DataSize;

/**
 * The properties under {@code tensorscope}. One that is not set leaves the choice to the model's
 * files.
 *
 * @param requestLimit the most native memory that one request may take
 * @param embedding the embedding model
 * @param reranking the reranking post-processor
 */
@ConfigurationProperties("tensorscope")
record TensorScopeProperties(
    @DefaultValue("128MB") DataSize requestLimit, Embedding embedding, Reranking reranking) {

  /**
   * The properties of the embedding model.
   *
   * @param folder the model's folder, as the Hugging Face hub lays it out
   * @param modelFile the ONNX file within the folder
   * @param onnx an ONNX file in place of a folder, such as classpath:model.onnx
   * @param tokenizer the tokenizer.json that goes with that file
   * @param maxLength the most tokens that are read at once
   * @param longTexts what becomes of a longer text
   * @param pooling how the vectors of a text's tokens become one
   * @param normalize whether each vector is scaled to length 1
   * @param dimensions how many of the first dimensions are kept
   * @param queryPrefix what is put before each query
   * @param documentPrefix what is put before each document
   * @param metadataMode which of a document's metadata is embedded with its text
   */
  record Embedding(
      String folder,
      String modelFile,
      Resource onnx,
      Resource tokenizer,
      Integer maxLength,
      LongTexts longTexts,
      Pooling pooling,
      Boolean normalize,
      Integer dimensions,
      String queryPrefix,
      String documentPrefix,
      @DefaultValue("none") MetadataMode metadataMode) {

    Embedder load() throws IOException {
      EmbedOptions options = EmbedOptions.defaults();
      options = apply(options, modelFile, EmbedOptions::modelFile);
      options = apply(options, maxLength, EmbedOptions::maxLength);
      options = apply(options, longTexts, EmbedOptions::longTexts);
      options = apply(options, pooling, EmbedOptions::pooling);
      options = apply(options, normalize, EmbedOptions::normalize);
      options = apply(options, dimensions, EmbedOptions::dimensions);
      options = apply(options, queryPrefix, EmbedOptions::queryPrefix);
      options = apply(options, documentPrefix, EmbedOptions::documentPrefix);
      if (isFolder("embedding", folder, onnx, tokenizer)) {
        return Embedder.load(Path.of(folder), options);
      }
      try (InputStream model = onnx.getInputStream();
          InputStream tokens = tokenizer.getInputStream()) {
        return Embedder.load(model, tokens, options);
      }
    }
  }

  /**
   * The properties of the reranking post-processor.
   *
   * @param folder the model's folder, as the Hugging Face hub lays it out
   * @param modelFile the ONNX file within the folder
   * @param onnx an ONNX file in place of a folder, such as classpath:model.onnx
   * @param tokenizer the tokenizer.json that goes with that file
   * @param maxLength the most tokens of a query and a document that are read at once
   * @param longTexts what becomes of a longer pair
   * @param sigmoid whether scores are mapped to between 0 and 1
   * @param topK how many documents are kept; by default, all
   */
  record Reranking(
      String folder,
      String modelFile,
      Resource onnx,
      Resource tokenizer,
      Integer maxLength,
      LongTexts longTexts,
      Boolean sigmoid,
      Integer topK) {

    Reranker load() throws IOException {
      RerankOptions options = RerankOptions.defaults();
      options = apply(options, modelFile, RerankOptions::modelFile);
      options = apply(options, maxLength, RerankOptions::maxLength);
      options = apply(options, longTexts, RerankOptions::longTexts);
      options = apply(options, sigmoid, RerankOptions::sigmoid);
      if (isFolder("reranking", folder, onnx, tokenizer)) {
        return Reranker.load(Path.of(folder), options);
      }
      try (InputStream model = onnx.getInputStream();
          InputStream tokens = tokenizer.getInputStream()) {
        return Reranker.load(model, tokens, options);
      }
    }
  }

  private static <O, V> O apply(O options, V value, BiFunction<O, V, O> setter) {
    return value == null ? options : setter.apply(options, value);
  }

  private static boolean isFolder(String group, String folder, Resource onnx, Resource tokenizer) {
    if (folder != null ? onnx != null || tokenizer != null : onnx == null || tokenizer == null) {
      throw new IllegalArgumentException(
          "under tensorscope." + group + ", set either folder, or both onnx and tokenizer");
    }
    return folder != null;
  }
}
