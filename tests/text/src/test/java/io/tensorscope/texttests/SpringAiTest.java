package io.tensorscope.texttests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.within;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.tensorscope.TensorMemory;
import io.tensorscope.TensorOutOfMemoryException;
import io.tensorscope.springai.TensorScopeAutoConfiguration;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.ai.document.Document;
import org.springframework.ai.embedding.Embedding;
import org.springframework.ai.embedding.EmbeddingModel;
import org.springframework.ai.rag.Query;
import org.springframework.ai.rag.postretrieval.document.DocumentPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

class SpringAiTest {
  private static final String EMBEDDING = "tensorscope.embedding.";
  private static final String MINILM = EMBEDDING + "folder=" + Models.folder(Models.MINILM);
  private static final String RERANKER =
      "tensorscope.reranking.folder=" + Models.folder(Models.MS_MARCO);

  private final ApplicationContextRunner application =
      new ApplicationContextRunner()
          .withConfiguration(AutoConfigurations.of(TensorScopeAutoConfiguration.class));

  @Test
  void nothingIsLoadedUnlessItIsAskedFor() {
    application.run(
        it ->
            assertThat(it)
                .doesNotHaveBean(EmbeddingModel.class)
                .doesNotHaveBean(DocumentPostProcessor.class));
    application
        .withPropertyValues(MINILM, "spring.ai.model.embedding=openai")
        .run(it -> assertThat(it).doesNotHaveBean(EmbeddingModel.class));
  }

  @Test
  void aLoneStringIsAQueryAndTheModelClosesWithItsContext() {
    Models.Vectors expected = Models.expected("dense-mean", Models.Vectors.class);
    String text = expected.texts().get(3);
    long before = TensorMemory.usedBytes();
    application
        .withPropertyValues(EMBEDDING + "folder=" + Models.folder("dense-mean"))
        .run(
            context -> {
              EmbeddingModel model = context.getBean(EmbeddingModel.class);
              assertThat(model.dimensions()).isEqualTo(64);
              assertThat(model.embed(text)).containsExactly(expected.queries()[3], within(1e-4f));
              assertThat(model.embed(new Document(text, Map.of("author", "nobody"))))
                  .containsExactly(expected.documents()[3], within(1e-4f));
              assertThat(model.embedForResponse(List.of("a", "b")).getResults())
                  .map(Embedding::getIndex)
                  .containsExactly(0, 1);
            });
    assertThat(TensorMemory.usedBytes()).isLessThanOrEqualTo(before);
  }

  @Test
  void resourcesAndOptionsComeFromProperties() {
    Path folder = Models.folder(Models.MINILM);
    application
        .withPropertyValues(
            EMBEDDING + "onnx=" + folder.resolve("onnx/model.onnx").toUri(),
            EMBEDDING + "tokenizer=" + folder.resolve("tokenizer.json").toUri(),
            EMBEDDING + "max-length=4",
            EMBEDDING + "normalize=false",
            EMBEDDING + "dimensions=100")
        .run(
            context -> {
              EmbeddingModel model = context.getBean(EmbeddingModel.class);
              float[] vector = model.embed("a cat");
              assertThat(vector).hasSize(100).isEqualTo(model.embed("a cat and a dog"));
              assertThat(IntStream.range(0, 100).mapToDouble(i -> vector[i] * vector[i]).sum())
                  .isGreaterThan(2);
            });
  }

  @Test
  void aHalfConfiguredModelFailsAtTheStart() {
    application
        .withPropertyValues(EMBEDDING + "max-length=128")
        .run(it -> assertThat(it).getFailure().hasMessageContaining("set either folder"));
    application
        .withPropertyValues(RERANKER)
        .withClassLoader(new FilteredClassLoader("org.springframework.ai.rag"))
        .run(it -> assertThat(it).getFailure().hasStackTraceContaining("spring-ai-rag"));
  }

  @Test
  void refusalsAreCountedAndMemoryIsGauged() {
    application
        .withPropertyValues(MINILM, "tensorscope.request-limit=2MB")
        .run(
            context -> {
              MeterRegistry meters = new SimpleMeterRegistry();
              context.getBean(MeterBinder.class).bindTo(meters);
              EmbeddingModel model = context.getBean(EmbeddingModel.class);
              assertThatExceptionOfType(TensorOutOfMemoryException.class)
                  .isThrownBy(() -> model.embed(Collections.nCopies(5000, "a cat")));
              assertThat(model.embed(Collections.nCopies(100, "a cat"))).hasSize(100);
              assertThat(
                      meters
                          .get("tensorscope.requests.refused")
                          .tag("limit", "scope")
                          .functionCounter()
                          .count())
                  .isOne();
              assertThat(meters.get("tensorscope.memory.used").gauge().value()).isGreaterThan(80e6);
            });
  }

  @Test
  void micrometerIsOptional() {
    application
        .withPropertyValues(MINILM)
        .withClassLoader(new FilteredClassLoader(MeterBinder.class))
        .run(
            it ->
                assertThat(it)
                    .hasSingleBean(EmbeddingModel.class)
                    .doesNotHaveBean("tensorScopeMetrics"));
  }

  @Test
  void theRerankerKeepsTheBestDocuments() {
    List<Document> documents =
        Stream.of("Bread needs yeast.", "The train is late.", "The train arrives at nine.")
            .map(Document::new)
            .toList();
    application
        .withPropertyValues(
            RERANKER, "tensorscope.reranking.top-k=2", "tensorscope.reranking.sigmoid=true")
        .run(
            context -> {
              List<Document> best =
                  context
                      .getBean(DocumentPostProcessor.class)
                      .process(new Query("When does the train arrive?"), documents);
              assertThat(best)
                  .map(Document::getId)
                  .containsExactly(documents.get(2).getId(), documents.get(1).getId());
              assertThat(best.get(0).getScore()).isBetween(0.5, 1.0);
            });
  }
}
