package io.tensorscope.texttests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.tensorscope.TensorMemory;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ServerTest {
  @Test
  void theSampleAnswersAndRefuses() {
    Models.Vectors expected = Models.expected(Models.MINILM, Models.Vectors.class);
    try (Server server = new Server("2MB")) {
      HttpResponse<String> tooMany = server.post(Collections.nCopies(2000, "a cat"));
      assertThat(tooMany.statusCode()).isEqualTo(413);
      assertThat(tooMany.body()).contains("cannot allocate");
      assertThat(server.post(Collections.nCopies(3000, "a")).statusCode()).isEqualTo(413);
      assertThat(server.post(List.of("a ".repeat(400_000))).statusCode()).isEqualTo(413);
      assertThat(List.of("", "{", "null", "[null]", "[[1]]"))
          .map(it -> server.post(it).statusCode())
          .containsOnly(400);

      float[][] vectors =
          Models.JSON.readValue(
              server.post(expected.texts().subList(0, 9)).body(), float[][].class);
      assertThat(vectors.length).isEqualTo(9);
      assertThat(vectors[8]).containsExactly(expected.documents()[8], within(1e-4f));
    }
  }

  /** Under a real kernel limit, in a QEMU guest. */
  @Tag("long")
  @Test
  void sixteenGreedyClientsKillNothingIn512MiB(@TempDir Path folder) throws Exception {
    ProcessBuilder guest =
        new ProcessBuilder(
            Models.CHECKOUT.resolve("tests/with-memory-limit").toString(),
            "512",
            Path.of(System.getProperty("java.home"), "bin/java").toString(),
            "-XX:TieredStopAtLevel=1",
            "-Dtensorscope.threads=2",
            // Emulated arithmetic takes about a quarter of a second for each token.
            "-Dtensorscope.embedding.max-length=4",
            "-Dtensorscope.test.root=" + Models.CHECKOUT,
            "-cp",
            System.getProperty("java.class.path"),
            Crowd.class.getName());
    guest.environment().put("GUEST_TIMEOUT", "1200");
    Path log = folder.resolve("output.log");
    int exitCode = guest.redirectErrorStream(true).redirectOutput(log.toFile()).start().waitFor();
    String output = Files.readString(log);
    System.out.print(output);
    assertThat(exitCode).isZero();
    assertThat(output)
        .containsPattern("statuses: \\{200=\\d+, 413=\\d+(, 503=\\d+)?}")
        .contains("afterwards: 200");
  }

  /** Its requests may each take more than a sixteenth of what the container has. */
  static final class Crowd {
    private static final int CLIENTS = 16;

    public static void main(String[] args) throws Exception {
      List<List<String>> requests =
          List.of(
              List.of("a".repeat(30_000)),
              Collections.nCopies(100_000, "a"),
              List.of("word ".repeat(90_000)),
              List.of("a cat", "c".repeat(400_000)));
      ExecutorService clients = Executors.newFixedThreadPool(CLIENTS);
      try (Server server = new Server("64MB")) {
        Callable<List<Integer>> client =
            () -> requests.stream().map(it -> server.post(it).statusCode()).toList();
        Map<Integer, Integer> statuses = new TreeMap<>();
        for (Future<List<Integer>> done : clients.invokeAll(Collections.nCopies(CLIENTS, client))) {
          done.get().forEach(status -> statuses.merge(status, 1, Integer::sum));
        }
        System.out.println("statuses: " + statuses);
        System.out.println("afterwards: " + server.post(List.of("a cat")).statusCode());
        System.out.printf(
            "peak: %d of %d MiB%n",
            TensorMemory.peakBytes() >> 20, TensorMemory.limitBytes() >> 20);
      } finally {
        clients.shutdown();
      }
    }
  }
}
