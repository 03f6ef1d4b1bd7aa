package io.tensorscope.samples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.tensorscope.Tensor;
import io.tensorscope.TensorMemory;
import io.tensorscope.TensorScope;
import io.tensorscope.io.Npy;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SearchTest {
  @TempDir Path folder;

  @AfterEach
  void nothingIsLeft() {
    assertThat(TensorMemory.usedBytes()).isZero();
  }

  @Test
  void neighboursOnACircleAreFoundByAngleInEveryBatch() {
    int count = 600;
    try (TensorScope scope = TensorScope.open()) {
      // Each query lies a quarter of a step past its own point.
      List<Search.Matches> matches =
          new Search(circle(count, 0)).searchInBatches(circle(count, 0.25));

      assertThat(matches).hasSize(count);
      for (int query = 0; query < count; query++) {
        int own = query;
        assertThat(matches.get(query).rows())
            .containsExactly(
                LongStream.of(0, 1, -1, 2, -2, 3, -3, 4, -4, 5)
                    .map(offset -> Math.floorMod(own + offset, count))
                    .toArray());
      }
    }
  }

  @Test
  void itAnswersIsRefusedAndAnswersAgain() throws IOException {
    String corpus = save("corpus.npy", Tensor.of(new double[] {0, 2, 3, 4, 0, 0, -1, 0}, 4, 2));
    String queries = save("queries.npy", Tensor.of(new float[] {5, 0, 0, 1}, 2, 2));
    String first = "query 0: 1 (0.600) 0 (0.000) 2 (0.000) 3 (-1.000)";

    assertThat(run(corpus, queries))
        .containsSubsequence(
            first,
            "query 1: 0 (1.000) 1 (0.800)",
            "queries/s, peak memory",
            "TensorOutOfMemoryException: matmul: cannot allocate 1.0 GiB",
            first);
  }

  @Test
  void aVectorWithNoDirectionIsNeverRankedFirst() {
    try (TensorScope scope = TensorScope.open()) {
      float[][] corpus = {{Float.NaN, 1}, {0, 0}, {-1, 0}, {1 / 0f, 0}, {2, 0}};
      Search.Matches found =
          new Search(Tensor.of(corpus)).search(Tensor.of(new float[][] {{1, 0}})).get(0);

      assertThat(found.rows()).containsExactly(4, 1, 2, 0, 3);
    }
  }

  @Test
  void aFileOfTheWrongRankIsNamed() throws IOException {
    String file = save("flat.npy", Tensor.of(new float[3]));

    assertThatIOException().isThrownBy(() -> run(file, file)).withMessageContainingAll(file, "[3]");
  }

  /** Points at equal angles and of differing lengths. */
  private static Tensor circle(int count, double shift) {
    float[] values = new float[2 * count];
    for (int i = 0; i < count; i++) {
      double angle = 2 * Math.PI * (i + shift) / count;
      values[2 * i] = (float) ((1 + i % 7) * Math.cos(angle));
      values[2 * i + 1] = (float) ((1 + i % 7) * Math.sin(angle));
    }
    return Tensor.of(values, count, 2);
  }

  private String save(String name, Tensor tensor) throws IOException {
    try (tensor) {
      Npy.write(folder.resolve(name), tensor);
    }
    return folder.resolve(name).toString();
  }

  private static String run(String... arguments) throws IOException {
    PrintStream original = System.out;
    ByteArrayOutputStream output = new ByteArrayOutputStream();
    System.setOut(new PrintStream(output, true));
    try {
      Search.main(arguments);
    } finally {
      System.setOut(original);
    }
    return output.toString();
  }
}
