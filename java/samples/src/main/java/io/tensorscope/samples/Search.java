package io.tensorscope.samples;

import static io.tensorscope.DType.FLOAT32;

import io.tensorscope.Index;
import io.tensorscope.Tensor;
import io.tensorscope.TensorMemory;
import io.tensorscope.TensorOutOfMemoryException;
import io.tensorscope.TensorRandom;
import io.tensorscope.TensorScope;
import io.tensorscope.TopK;
import io.tensorscope.io.Npy;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** An exact cosine top-10 search that survives a request too large for its memory limit. */
public final class Search {
  private static final long REQUEST_LIMIT = 256L << 20;

  /** The rows of the corpus that are nearest to one query, best first. */
  record Matches(long[] rows, float[] scores) {}

  private final Tensor vectors;
  private final Tensor lengths;
  private final long size;

  Search(Tensor vectors) {
    this.vectors = vectors;
    this.lengths = lengths(vectors);
    this.size = vectors.shape().get(0);
  }

  /** Takes corpus.npy and queries.npy, each with one vector per row, or makes its own vectors. */
  public static void main(String[] args) throws IOException {
    if (args.length != 0 && args.length != 2) {
      System.err.println("usage: ./dev demo [corpus.npy queries.npy]");
      System.exit(2);
    }
    boolean hasFiles = args.length == 2;

    // Every tensor made inside this block is freed when it ends.
    try (TensorScope index = TensorScope.open("index")) {
      TensorRandom random = TensorRandom.seeded(1);
      Search corpus = new Search(hasFiles ? map(args[0]) : random.normal(FLOAT32, 50_000, 384));
      Tensor queries = hasFiles ? map(args[1]) : random.normal(FLOAT32, 2_000, 384);

      long start = System.nanoTime();
      List<Matches> matches = corpus.searchInBatches(queries);
      double seconds = (System.nanoTime() - start) / 1e9;

      print(hasFiles ? matches : matches.subList(0, 3));
      System.out.printf(
          "%nSearched %d vectors for %d queries: %.0f queries/s, peak memory %d MiB.%n",
          corpus.size, matches.size(), matches.size() / seconds, TensorMemory.peakBytes() >> 20);

      long tooMany = REQUEST_LIMIT / corpus.size;
      System.out.printf("%nNow %d queries in one request, which is over its limit:%n", tooMany);
      try {
        corpus.search(queries.slice(":1").broadcastTo(tooMany, queries.shape().get(1)));
      } catch (TensorOutOfMemoryException e) {
        System.out.println(e);
      }

      System.out.printf("%nNothing was lost, and the next request is answered:%n");
      print(corpus.search(queries.slice(":1")));
    }
  }

  /** Answers one request inside a scope, which caps its memory and frees it however it ends. */
  List<Matches> search(Tensor queries) {
    try (TensorScope request = TensorScope.open("request", REQUEST_LIMIT)) {
      Tensor cosines = queries.matmul(vectors.transpose());
      cosines.divideInPlace(lengths).divideInPlace(lengths(queries).reshape(-1, 1));
      TopK best = topTen(cosines);

      List<Matches> matches = new ArrayList<>();
      for (long query = 0; query < queries.shape().get(0); query++) {
        Index row = Index.at(query);
        matches.add(
            new Matches(
                best.indices().slice(row).toLongArray(), best.values().slice(row).toFloatArray()));
      }
      return matches;
    }
  }

  /** A vector with a NaN or an infinity has NaN cosines, which topK would rank first. */
  private TopK topTen(Tensor cosines) {
    int count = (int) Math.min(10, size);
    TopK best = cosines.topK(count);
    if (!best.values().isnan().any().getBoolean()) {
      return best;
    }
    return cosines.scatterInPlace(Double.NEGATIVE_INFINITY, Index.of(cosines.isnan())).topK(count);
  }

  List<Matches> searchInBatches(Tensor queries) {
    long room = Math.min(REQUEST_LIMIT, TensorMemory.limitBytes()) / 4;
    long batchSize = Math.max(1, Math.min(256, room / (Float.BYTES * size)));
    List<Matches> matches = new ArrayList<>();
    for (long first = 0; first < queries.shape().get(0); first += batchSize) {
      try (Tensor batch = queries.slice(Index.range(first, first + batchSize))) {
        matches.addAll(search(batch));
      }
    }
    return matches;
  }

  /** The length of each row. That of a row of zeros is made tiny, so that its cosines are 0. */
  private static Tensor lengths(Tensor rows) {
    // compute keeps only its result, and frees the intermediates at once.
    return TensorScope.compute(() -> rows.vectorNorm(1).maximum(Float.MIN_NORMAL));
  }

  /** A mapped file is not loaded, so a corpus of float32 may be larger than memory. */
  private static Tensor map(String file) throws IOException {
    Tensor vectors = Npy.map(Path.of(file));
    if (vectors.rank() != 2 || vectors.size() == 0) {
      throw new IOException(file + " must hold rows of vectors, but has shape " + vectors.shape());
    }
    return vectors.dtype() == FLOAT32 ? vectors : vectors.astype(FLOAT32);
  }

  private static void print(List<Matches> matches) {
    for (int query = 0; query < matches.size(); query++) {
      Matches found = matches.get(query);
      StringBuilder line = new StringBuilder("query " + query + ":");
      for (int i = 0; i < found.rows().length; i++) {
        line.append(String.format(Locale.ROOT, " %d (%.3f)", found.rows()[i], found.scores()[i]));
      }
      System.out.println(line);
    }
  }
}
