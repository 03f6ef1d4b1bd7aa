package io.tensorscope.texttests;

import io.tensorscope.samples.server.EmbeddingServer;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;

/** The sample server on a free port of the loopback address, and a client of it. */
final class Server implements AutoCloseable {
  private final ConfigurableApplicationContext context;
  private final HttpClient client =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  Server(String requestLimit) {
    context =
        SpringApplication.run(
            EmbeddingServer.class,
            "--server.port=0",
            "--spring.main.banner-mode=off",
            "--tensorscope.request-limit=" + requestLimit,
            "--tensorscope.embedding.folder=" + Models.folder(Models.MINILM));
  }

  HttpResponse<String> post(List<String> texts) {
    return post(Models.JSON.writeValueAsString(texts));
  }

  HttpResponse<String> post(String body) {
    String port = context.getEnvironment().getProperty("local.server.port");
    HttpRequest request =
        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + "/embeddings"))
            .header("Content-Type", "application/json")
            .POST(HttpRequest.BodyPublishers.ofString(body))
            .build();
    return client.sendAsync(request, HttpResponse.BodyHandlers.ofString()).join();
  }

  @Override
  public void close() {
    context.close();
  }
}
