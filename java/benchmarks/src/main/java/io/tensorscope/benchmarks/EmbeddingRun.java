package io.tensorscope.benchmarks;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;

/**
 * Embeds the lines of a file, writes the vectors, and prints the seconds and the peak resident
 * bytes.
 */
public final class EmbeddingRun {
  private static final int WARM_UP_TEXTS = 200;

  private EmbeddingRun() {}

  /** The arguments are the model's folder, the file of texts and the file for the vectors. */
  public static void measure(String[] args, Function<List<String>, List<float[]>> model)
      throws IOException {
    List<String> texts = Files.readAllLines(Path.of(args[1]));
    model.apply(texts.subList(0, WARM_UP_TEXTS));
    long start = System.nanoTime();
    List<float[]> vectors = model.apply(texts);
    System.out.println((System.nanoTime() - start) / 1e9 + " " + ResidentGrowth.highWaterMark());

    ByteBuffer bytes = ByteBuffer.allocate(Float.BYTES * vectors.size() * vectors.get(0).length);
    vectors.forEach(bytes.asFloatBuffer()::put);
    Files.write(Path.of(args[2]), bytes.array());
  }
}
