package io.tensorscope.texttests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tensorscope.Tensor;
import io.tensorscope.TensorOutOfMemoryException;
import io.tensorscope.TensorScope;
import io.tensorscope.text.EmbedOptions;
import io.tensorscope.text.Embedder;
import io.tensorscope.text.Reranker;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Beside the sentence-transformers package. */
class VectorsTest {
  private static final double TOLERANCE = 1e-4;

  private static double error(Tensor got, Object[] expected) {
    return got.subtract(Tensor.of(expected)).abs().max().getDouble();
  }

  private static Tensor oneByOne(List<String> texts, Function<List<String>, Tensor> model) {
    return Tensor.concat(texts.stream().map(text -> model.apply(List.of(text))).toList(), 0);
  }

  @ParameterizedTest
  @ValueSource(strings = {Models.MINILM, "dense-mean"})
  void vectorsArePythons(String name) throws IOException {
    Models.Vectors expected = Models.expected(name, Models.Vectors.class);
    try (Embedder embedder = Embedder.load(Models.folder(name));
        TensorScope scope = TensorScope.open()) {
      double[] errors = {
        error(embedder.embed(expected.texts()), expected.documents()),
        error(embedder.embedQueries(expected.texts()), expected.queries()),
        error(oneByOne(expected.texts(), embedder::embed), expected.documents())
      };
      System.out.printf(
          "%s: off by %.1e, %.1e as queries, %.1e alone%n", name, errors[0], errors[1], errors[2]);
      assertThat(Arrays.stream(errors)).allMatch(error -> error <= TOLERANCE);
    }
  }

  @Tag("long")
  @ParameterizedTest
  @ValueSource(
      strings = {
        "all-mpnet-base-v2",
        "e5-small-v2",
        "paraphrase-multilingual-MiniLM-L12-v2",
        "dense-cls",
        "dense-max",
        "dense-last"
      })
  void soAreThoseOfLargerModels(String name) throws IOException {
    vectorsArePythons(name);
  }

  @Test
  void scoresArePythons() throws IOException {
    Models.Scores expected = Models.expected(Models.MS_MARCO, Models.Scores.class);
    try (Reranker reranker = Reranker.load(Models.folder(Models.MS_MARCO));
        TensorScope scope = TensorScope.open()) {
      Function<List<String>, Tensor> score = texts -> reranker.score(expected.query(), texts);
      Tensor both = Tensor.stack(score.apply(expected.texts()), oneByOne(expected.texts(), score));
      double error = error(both, new float[][] {expected.scores()});
      System.out.printf("%s: off by %.1e%n", Models.MS_MARCO, error);
      assertThat(error).isLessThanOrEqualTo(TOLERANCE);
    }
  }

  @Test
  void notEvenAQuantisedModelDependsOnTheBatch() {
    List<String> texts = Models.expected(Models.MINILM, Models.Vectors.class).texts();
    EmbedOptions options = EmbedOptions.defaults().modelFile("onnx/model_quantized.onnx");
    try (Embedder embedder = Models.miniLm(options);
        TensorScope scope = TensorScope.open()) {
      float[][] alone = oneByOne(texts, embedder::embed).toNestedArray(float[][].class);
      assertThat(error(embedder.embed(texts), alone)).isLessThanOrEqualTo(TOLERANCE);
    }
  }

  @Test
  void aCallIsRightOrRefusedAtEveryLimit() {
    Models.Vectors expected = Models.expected(Models.MINILM, Models.Vectors.class);
    List<Long> refusedAt = new ArrayList<>();
    try (Embedder embedder = Models.miniLm(EmbedOptions.defaults())) {
      for (long limit = 16 << 10; limit <= 16 << 20; limit *= 2) {
        try (TensorScope scope = TensorScope.open("request", limit)) {
          try {
            assertThat(error(embedder.embed(expected.texts()), expected.documents()))
                .isLessThanOrEqualTo(TOLERANCE);
          } catch (TensorOutOfMemoryException refusal) {
            assertThat(scope.usedBytes()).isZero();
            refusedAt.add(limit);
          }
        }
      }
    }
    assertThat(refusedAt).isNotEmpty().doesNotContain(16L << 20);
  }

  @Test
  void aModelOfTheOtherKindIsNamedAsSuch() {
    assertThatThrownBy(() -> Embedder.load(Models.folder(Models.MS_MARCO)))
        .hasMessageContaining("for a Reranker");
    assertThatThrownBy(() -> Reranker.load(Models.folder(Models.MINILM)))
        .hasMessageContaining("no place in a Reranker");
  }
}
