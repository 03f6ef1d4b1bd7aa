package io.tensorscope.text;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import io.tensorscope.NoLeaks;
import io.tensorscope.Shape;
import io.tensorscope.Tensor;
import io.tensorscope.TensorInterruptedException;
import io.tensorscope.TensorOutOfMemoryException;
import io.tensorscope.TensorScope;
import io.tensorscope.io.TensorFormatException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A token's vector is its id, its position and 1. The ids are in the resource tokenizer.json. */
@ExtendWith(NoLeaks.class)
class EmbedderTest {
  private static final EmbedOptions DEFAULTS = EmbedOptions.defaults();

  @TempDir Path root;
  private TinyFolder folder;

  @BeforeEach
  void makeFolder() throws IOException {
    folder = new TinyFolder(root).withNetwork("spelling", "onnx/model.onnx");
    folder.withModules("Pooling").with("Pooling/config.json", "{}");
  }

  private void assertEmbeds(EmbedOptions options, String text, double... expected)
      throws IOException {
    try (Embedder embedder = Embedder.load(root, options);
        TensorScope scope = TensorScope.open()) {
      assertThat(embedder.embed(List.of(text)).toDoubleArray())
          .containsExactly(expected, within(1e-6));
    }
  }

  @Test
  void theFilesDecideUnlessOptionsDo() throws IOException {
    assertEmbeds(DEFAULTS, "b c", 3, 1.5, 1);
    assertEmbeds(DEFAULTS.pooling(Pooling.MAX), "b c", 7, 3, 1);
    assertEmbeds(DEFAULTS.dimensions(2).normalize(true), "b c", 2 / Math.sqrt(5), 1 / Math.sqrt(5));
    folder.with(
        "Pooling/config.json",
        "\ufeff{'pooling_mode_cls_token': true, 'pooling_mode_mean_tokens': false}\r\n");
    assertEmbeds(DEFAULTS, "b c", 7, 0, 1);
    folder.with("Pooling/config.json", "{'pooling_mode': 'lasttoken'}");
    assertEmbeds(DEFAULTS, "b c", 0, 3, 1);
    folder.with("sentence_bert_config.json", "{'max_seq_length': 3, 'do_lower_case': true}");
    assertEmbeds(DEFAULTS.pooling(Pooling.MEAN), "B C", 3, 1, 1);
    assertEmbeds(DEFAULTS.maxLength(9), "b c", 0, 3, 1);
    folder.withModules("Pooling", "Normalize");
    assertEmbeds(DEFAULTS.dimensions(1), "b", 0);
  }

  @Test
  void queriesAndDocumentsHaveTheirOwnPrefixes() throws IOException {
    folder.with(
        "config_sentence_transformers.json",
        "{'prompts': {'query': '\\u00e9 ', 'document': '', 'passage': 'a a '}}");
    try (Embedder embedder = Embedder.load(root, DEFAULTS.dimensions(1));
        TensorScope scope = TensorScope.open()) {
      assertThat(embedder.embedQueries(List.of("")).getFloat()).isEqualTo(4);
      assertThat(embedder.embed(List.of("")).getFloat()).isEqualTo(2.25f);
      assertThat(embedder.embed(List.of(""), DEFAULTS.documentPrefix("")).getFloat())
          .isEqualTo(3.5f);
    }
  }

  @Test
  void aLongTextIsTruncatedSplitOrRefused() throws IOException {
    EmbedOptions four = DEFAULTS.maxLength(4).dimensions(1);
    assertEmbeds(four, "b c a", 3);
    assertEmbeds(four.longTexts(LongTexts.SPLIT), "b c a", (12 + 8) / 7.0);
    try (Embedder embedder = Embedder.load(root, four.longTexts(LongTexts.REFUSE))) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> embedder.embed(List.of("a b", "a b c", "")))
          .withMessageContaining("texts[1] makes more than 4 tokens");
    }
  }

  @ParameterizedTest
  @ValueSource(longs = {400 << 10, 1 << 30})
  void manyTextsKeepTheirOrderAtAnyLimit(long limit) throws IOException {
    int[] counts = new Random(16).ints(3000, 0, 60).toArray();
    List<TextProgress> reports = new ArrayList<>();
    try (Embedder embedder = Embedder.load(root, DEFAULTS.dimensions(1).onProgress(reports::add));
        TensorScope scope = TensorScope.open("request", limit)) {
      Tensor vectors = embedder.embed(Arrays.stream(counts).mapToObj("b "::repeat).toList());
      double[] expected = Arrays.stream(counts).mapToDouble(n -> (7.0 + 2 * n) / (n + 2)).toArray();
      assertThat(vectors.toDoubleArray()).containsExactly(expected, within(1e-5));
      assertThat(embedder.embed(List.of()).shape()).isEqualTo(Shape.of(0, 1));
    }
    assertThat(reports)
        .hasSizeGreaterThan(3)
        .endsWith(new TextProgress(3000, 3000, Arrays.stream(counts).map(n -> n + 2).sum()));
  }

  @Test
  void aListenerOfACallIsToldAsWellAsThatOfTheModel() throws IOException {
    List<String> told = new ArrayList<>();
    EmbedOptions atLoading = DEFAULTS.onProgress(it -> told.add("model"));
    try (Embedder embedder = Embedder.load(root, atLoading);
        TensorScope scope = TensorScope.open()) {
      embedder.embed(List.of("a"), atLoading.onProgress(it -> told.add("call")));
      embedder.embed(List.of("a"), atLoading);
    }
    assertThat(told).containsExactly("model", "call", "model");
  }

  @Test
  void aStreamHasNoFileToChoose() {
    InputStream empty = InputStream.nullInputStream();
    assertThatThrownBy(() -> Embedder.load(empty, empty, DEFAULTS.modelFile("a.onnx")))
        .hasMessageContaining("modelFile names a file in a folder");
    assertThatThrownBy(
            () -> Reranker.load(empty, empty, RerankOptions.defaults().modelFile("a.onnx")))
        .hasMessageContaining("modelFile names a file in a folder");
  }

  @Test
  void aFailedCallLeavesNothing() throws IOException {
    try (Embedder embedder = Embedder.load(root);
        TensorScope scope = TensorScope.open("request", 8 << 10)) {
      assertThatExceptionOfType(TensorOutOfMemoryException.class)
          .isThrownBy(() -> embedder.embed(List.of("a")));
      assertThatNullPointerException()
          .isThrownBy(() -> embedder.embed(Arrays.asList("a", "b", null)))
          .withMessage("Embedder.embed: texts[2] is null");
      assertThatIllegalArgumentException()
          .isThrownBy(() -> embedder.embed(List.of("a"), DEFAULTS.dimensions(4)))
          .withMessageContaining("has 3");
      Thread.currentThread().interrupt();
      assertThatExceptionOfType(TensorInterruptedException.class)
          .isThrownBy(() -> embedder.embed(List.of("a")));
      assertThat(Thread.interrupted()).isTrue();
      assertThat(scope.usedBytes()).isZero();
    }
  }

  @Test
  void whatWouldGiveUselessVectorsIsRefused() throws IOException {
    assertThatThrownBy(() -> Embedder.load(root.resolve("onnx")))
        .hasMessageContaining("only a part of a model");
    folder.with("config_sentence_transformers.json", "{'truncate_dim': 2}");
    try (Embedder embedder = Embedder.load(root);
        TensorScope scope = TensorScope.open("request", 4 << 20)) {
      assertThat(embedder.dimensions()).isEqualTo(2);
      assertThatThrownBy(
              () -> embedder.embed(List.of("a"), DEFAULTS.maxLength(4).documentPrefix("a b ")))
          .hasMessageContaining("the prefix leaves no room");
      assertThatThrownBy(() -> embedder.embed(List.of("a"), DEFAULTS.modelFile("other.onnx")))
          .hasMessageContaining("only at loading");
      assertThatThrownBy(() -> embedder.embed(List.of("a", "b".repeat(50_000))))
          .hasMessageStartingWith("Embedder.embed of texts[1]: cannot allocate")
          .hasMessageContaining("for a word of over");
    }
    folder.with("tokenizer_config.json", "{'truncation_side': 'left'}");
    assertThatThrownBy(() -> Embedder.load(root)).hasMessageContaining("truncation_side");
  }

  @Test
  void streamsAndArchivesLoad() throws IOException {
    try (InputStream network = TinyFolder.network("spelling");
        InputStream tokenizer = TinyFolder.tokenizer();
        Embedder embedder = Embedder.load(network, tokenizer, DEFAULTS);
        TensorScope scope = TensorScope.open()) {
      assertThat(embedder.embed(List.of("b c")).toDoubleArray())
          .containsExactly(new double[] {6 / 7.0, 3 / 7.0, 2 / 7.0}, within(1e-6));
    }
    try (FileSystem jar = FileSystems.newFileSystem(root.resolve("a.jar"), Map.of("create", true));
        Embedder embedder =
            Embedder.load(
                new TinyFolder(jar.getPath("/m")).withNetwork("spelling", "any.onnx").root())) {
      assertThat(embedder).hasToString("embedder m of 3 dimensions");
    }
  }

  @Test
  void whatIsWrongWithAFolderIsNamed() throws IOException {
    folder.with("config.json", "{'model_type': 'roberta', 'max_position_embeddings': 66}");
    assertThatThrownBy(() -> Embedder.load(root, DEFAULTS.maxLength(65)))
        .hasMessageContaining("at most 64 tokens");
    folder.with("Pooling/config.json", "{'pooling_mode': ['mean', 'max']}");
    assertThatThrownBy(() -> Embedder.load(root)).hasMessageContaining("pooling by [mean, max]");
    folder.with("Pooling/config.json", "{'pooling_mode': ");
    assertThatThrownBy(() -> Embedder.load(root))
        .isInstanceOf(TensorFormatException.class)
        .hasMessageContaining("config.json: the JSON ends");
    folder.withModules("LSTM");
    assertThatThrownBy(() -> Embedder.load(root)).hasMessageContaining("\"LSTM\"");

    folder.withModules().withNetwork("affine", "onnx/model.onnx");
    assertThatThrownBy(() -> Embedder.load(root)).hasMessageContaining("no input_ids");
    Files.delete(root.resolve("onnx/model.onnx"));
    assertThatThrownBy(() -> Embedder.load(root))
        .isInstanceOf(NoSuchFileException.class)
        .hasMessageContaining("optimum-cli export onnx");
    folder.withNetwork("spelling", "x.onnx").withNetwork("spelling", "y.onnx");
    assertThatThrownBy(() -> Embedder.load(root))
        .hasMessageContaining("pick one of [x.onnx, y.onnx]");
    assertEmbeds(DEFAULTS.modelFile("y.onnx"), "b c", 3, 1.5, 1);
    folder.with("sentence_bert_config.json", "{'modality_config': {'message': {}}}");
    assertThatThrownBy(() -> Embedder.load(root, DEFAULTS.modelFile("y.onnx")))
        .hasMessageContaining("chat template");
  }
}
