package io.tensorscope.samples.server;

import io.tensorscope.LimitKind;
import io.tensorscope.TensorOutOfMemoryException;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.List;
import org.springframework.ai.embedding.EmbeddingModel;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.json.JsonMapper;

/** Serves embeddings: post a JSON array of texts to {@code /embeddings}, and get their vectors. */
@SpringBootApplication(proxyBeanMethods = false)
@RestController
public class EmbeddingServer {
  /**
   * The request limit bounds native memory. This bounds what a request's texts take of the heap.
   */
  private static final int MAX_BODY_BYTES = 512 << 10;

  /** And this what its vectors take, as they wait to be sent. */
  private static final int MAX_TEXTS = 2048;

  private final EmbeddingModel model;
  private final JsonMapper json;

  EmbeddingServer(EmbeddingModel model, JsonMapper json) {
    this.model = model;
    this.json = json;
  }

  /** Takes Spring's arguments, of which {@code --tensorscope.embedding.folder=FOLDER} is needed. */
  public static void main(String[] args) {
    SpringApplication.run(EmbeddingServer.class, args);
  }

  @PostMapping("/embeddings")
  List<float[]> embed(InputStream body) throws IOException {
    byte[] bytes = body.readNBytes(MAX_BODY_BYTES + 1);
    if (bytes.length > MAX_BODY_BYTES) {
      throw tooLarge("A request may have " + MAX_BODY_BYTES + " bytes.");
    }
    String[] texts = json.readValue(bytes, String[].class);
    if (texts == null || Arrays.asList(texts).contains(null)) {
      throw new ResponseStatusException(HttpStatus.BAD_REQUEST, "A text is null.");
    } else if (texts.length > MAX_TEXTS) {
      throw tooLarge("A request may have " + MAX_TEXTS + " texts.");
    }
    return model.embed(List.of(texts));
  }

  private static ResponseStatusException tooLarge(String reason) {
    return new ResponseStatusException(HttpStatus.CONTENT_TOO_LARGE, reason);
  }

  /**
   * A request over its own limit will never fit. Any other may fit once the server is less busy.
   */
  @ExceptionHandler
  ProblemDetail refused(TensorOutOfMemoryException refusal) {
    return refusal.limitKind() == LimitKind.SCOPE
        ? ProblemDetail.forStatusAndDetail(HttpStatus.CONTENT_TOO_LARGE, refusal.getMessage())
        : ProblemDetail.forStatusAndDetail(HttpStatus.SERVICE_UNAVAILABLE, "Memory is short.");
  }

  @ExceptionHandler({JacksonException.class, IllegalArgumentException.class})
  ProblemDetail malformed(RuntimeException cause) {
    return ProblemDetail.forStatusAndDetail(HttpStatus.BAD_REQUEST, cause.getMessage());
  }
}
