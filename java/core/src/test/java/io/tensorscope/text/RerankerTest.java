package io.tensorscope.text;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.tensorscope.NoLeaks;
import io.tensorscope.TensorScope;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** The network takes exactly one row of eight tokens, and sums the ids of the second text. */
@ExtendWith(NoLeaks.class)
class RerankerTest {
  private static final RerankOptions DEFAULTS = RerankOptions.defaults();

  @TempDir Path root;

  private double[] scores(RerankOptions options, String query, String... texts) throws IOException {
    try (Reranker reranker = Reranker.load(root, options);
        TensorScope scope = TensorScope.open()) {
      return reranker.score(query, List.of(texts)).toDoubleArray();
    }
  }

  @Test
  void scoresGoThroughASigmoidUnlessTheFilesSayOtherwise() throws IOException {
    TinyFolder folder = new TinyFolder(root).withNetwork("summing", "model.onnx");
    assertThat(scores(DEFAULTS, "c", "", "a"))
        .containsExactly(new double[] {0.5, 0.7310586}, within(1e-6));
    folder.with("config.json", "{'sentence_transformers': {'activation_fn': 'torch.nn.Identity'}}");
    assertThat(scores(DEFAULTS, "c", "a", "b c", "")).containsExactly(1, 5, 0);
    assertThat(scores(DEFAULTS.sigmoid(true), "c", "")).containsExactly(0.5);
    assertThat(scores(DEFAULTS, "c")).isEmpty();
  }

  @Test
  void aSplitTextHasTheScoreOfItsBestPart() throws IOException {
    new TinyFolder(root).withNetwork("summing", "model.onnx");
    RerankOptions logits = DEFAULTS.sigmoid(false);
    String text = "a a a a c c b";
    assertThat(scores(logits, "c", text, "b")).containsExactly(4, 2);
    assertThat(scores(logits.longTexts(LongTexts.SPLIT), "c", text, "b")).containsExactly(8, 2);
    assertThat(scores(logits.longTexts(LongTexts.SPLIT), "c ".repeat(50), text, ""))
        .containsExactly(7, 0);
  }
}
