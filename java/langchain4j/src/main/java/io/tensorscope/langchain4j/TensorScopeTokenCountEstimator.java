package io.tensorscope.langchain4j;

import dev.langchain4j.data.message.AiMessage;
import dev.langchain4j.data.message.ChatMessage;
import dev.langchain4j.data.message.Content;
import dev.langchain4j.data.message.SystemMessage;
import dev.langchain4j.data.message.TextContent;
import dev.langchain4j.data.message.ToolExecutionResultMessage;
import dev.langchain4j.data.message.UserMessage;
import dev.langchain4j.model.TokenCountEstimator;
import io.tensorscope.text.Embedder;
import io.tensorscope.text.Tokenizer;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * Counts tokens exactly, as a document splitter needs to fit segments to a model. Special tokens
 * and the markup of a chat template are not counted.
 */
public final class TensorScopeTokenCountEstimator implements TokenCountEstimator {
  private final Tokenizer tokenizer;

  /** Counts with a tokenizer, such as {@link Embedder#tokenizer}. It never closes the tokenizer. */
  public TensorScopeTokenCountEstimator(Tokenizer tokenizer) {
    this.tokenizer = Objects.requireNonNull(tokenizer, "tokenizer");
  }

  @Override
  public int estimateTokenCountInText(String text) {
    return Math.toIntExact(tokenizer.countTokens(text));
  }

  /** Counts the texts of a message and of its tool calls, and no image or other medium. */
  @Override
  public int estimateTokenCountInMessage(ChatMessage message) {
    return texts(message).filter(Objects::nonNull).mapToInt(this::estimateTokenCountInText).sum();
  }

  @Override
  public int estimateTokenCountInMessages(Iterable<ChatMessage> messages) {
    int count = 0;
    for (ChatMessage message : messages) {
      count = Math.addExact(count, estimateTokenCountInMessage(message));
    }
    return count;
  }

  private static Stream<String> texts(ChatMessage message) {
    if (message instanceof SystemMessage system) {
      return Stream.of(system.text());
    } else if (message instanceof UserMessage user) {
      return texts(user.contents());
    } else if (message instanceof ToolExecutionResultMessage result) {
      return texts(result.contents());
    } else if (message instanceof AiMessage answer) {
      Stream<String> calls =
          answer.toolExecutionRequests().stream()
              .flatMap(it -> Stream.of(it.name(), it.arguments()));
      return Stream.concat(Stream.of(answer.text()), calls);
    }
    throw new IllegalArgumentException("the tokens of this message cannot be counted: " + message);
  }

  private static Stream<String> texts(List<Content> contents) {
    return contents.stream().map(it -> it instanceof TextContent text ? text.text() : null);
  }
}
