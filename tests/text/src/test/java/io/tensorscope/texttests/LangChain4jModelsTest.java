package io.tensorscope.texttests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.within;

import dev.langchain4j.agent.tool.ToolExecutionRequest;
import dev.langchain4j.data.message.AiMessage;
import dev.langchain4j.data.message.ChatMessage;
import dev.langchain4j.data.message.ImageContent;
import dev.langchain4j.data.message.SystemMessage;
import dev.langchain4j.data.message.TextContent;
import dev.langchain4j.data.message.ToolExecutionResultMessage;
import dev.langchain4j.data.message.UserMessage;
import dev.langchain4j.data.segment.TextSegment;
import io.tensorscope.TensorOutOfMemoryException;
import io.tensorscope.langchain4j.TensorScopeEmbeddingModel;
import io.tensorscope.langchain4j.TensorScopeScoringModel;
import io.tensorscope.langchain4j.TensorScopeTokenCountEstimator;
import io.tensorscope.text.EmbedOptions;
import io.tensorscope.text.Embedder;
import io.tensorscope.text.Reranker;
import io.tensorscope.text.Tokenizer;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;

class LangChain4jModelsTest {
  @Test
  void aLoneStringIsAQueryAndSegmentsAreDocuments() throws IOException {
    Models.Vectors expected = Models.expected("dense-mean", Models.Vectors.class);
    String text = expected.texts().get(3);
    try (var model = new TensorScopeEmbeddingModel(Embedder.load(Models.folder("dense-mean")))) {
      assertThat(model.embed(text).content().vector())
          .containsExactly(expected.queries()[3], within(1e-4f));
      assertThat(model.embed(TextSegment.from(text)).content().vector())
          .containsExactly(expected.documents()[3], within(1e-4f));
    }
  }

  @Test
  void aRequestOverItsLimitIsRefusedAndTheNextIsAnswered() {
    try (var model =
        new TensorScopeEmbeddingModel(Models.miniLm(EmbedOptions.defaults()), 2 << 20)) {
      List<TextSegment> many = Collections.nCopies(5000, TextSegment.from("a cat"));
      assertThatExceptionOfType(TensorOutOfMemoryException.class)
          .isThrownBy(() -> model.embedAll(many));
      assertThat(model.embedAll(many.subList(0, 100)).tokenUsage().inputTokenCount())
          .isEqualTo(400);
    }
  }

  @Test
  void scoresAreTheRerankers() throws IOException {
    Models.Scores expected = Models.expected(Models.MS_MARCO, Models.Scores.class);
    List<TextSegment> segments =
        expected.texts().subList(3, 5).stream().map(TextSegment::from).toList();
    try (var model = new TensorScopeScoringModel(Reranker.load(Models.folder(Models.MS_MARCO)))) {
      List<Double> scores = model.scoreAll(segments, expected.query()).content();
      assertThat(scores).hasSize(2);
      assertThat(scores.get(0)).isCloseTo(expected.scores()[3], within(1e-4));
      assertThat(scores.get(1)).isCloseTo(expected.scores()[4], within(1e-4));
    }
  }

  @Test
  void everyKindOfMessageIsCounted() throws IOException {
    ToolExecutionRequest call =
        ToolExecutionRequest.builder().id("1").name("search").arguments("{}").build();
    List<ChatMessage> messages =
        List.of(
            SystemMessage.from("be brief"),
            UserMessage.from(
                TextContent.from("what is this"), ImageContent.from("AAAA", "image/png")),
            AiMessage.from(call),
            ToolExecutionResultMessage.from(call, "a cat"));
    try (Tokenizer tokenizer = Tokenizer.load(Models.folder("bert"))) {
      var counter = new TensorScopeTokenCountEstimator(tokenizer);
      assertThat(messages).map(counter::estimateTokenCountInMessage).containsExactly(2, 3, 3, 2);
      assertThat(counter.estimateTokenCountInMessages(messages)).isEqualTo(10);
    }
  }
}
