package io.tensorscope.texttests;

import io.tensorscope.text.EmbedOptions;
import io.tensorscope.text.Embedder;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import tools.jackson.databind.json.JsonMapper;

/** What {@code expect.py} has prepared. */
final class Models {
  static final Path CHECKOUT = Path.of(System.getProperty("tensorscope.test.root"));
  static final String MINILM = "all-MiniLM-L6-v2";
  static final String MS_MARCO = "ms-marco-MiniLM-L6-v2";
  static final JsonMapper JSON = new JsonMapper();

  /** An emulator takes a tenth of a second for each token, so it gets a few short texts. */
  private static final int MOST_TEXTS =
      Boolean.getBoolean("tensorscope.test.emulated") ? 9 : Integer.MAX_VALUE;

  record Vectors(List<String> texts, float[][] documents, float[][] queries) {
    Vectors {
      texts = texts.stream().limit(MOST_TEXTS).toList();
      documents = Arrays.copyOf(documents, texts.size());
      queries = Arrays.copyOf(queries, texts.size());
    }
  }

  record Scores(String query, List<String> texts, float[] scores) {
    Scores {
      texts = texts.stream().limit(MOST_TEXTS).toList();
      scores = Arrays.copyOf(scores, texts.size());
    }
  }

  private Models() {}

  static Path folder(String name) {
    return CHECKOUT.resolve("build/text").resolve(name);
  }

  static <T> T expected(String name, Class<T> type) {
    return JSON.readValue(folder("expected").resolve(name + ".json"), type);
  }

  static Embedder miniLm(EmbedOptions options) {
    try {
      return Embedder.load(folder(MINILM), options);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
