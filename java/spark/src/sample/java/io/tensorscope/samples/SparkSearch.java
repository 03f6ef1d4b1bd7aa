package io.tensorscope.samples;

import static io.tensorscope.DType.FLOAT32;

import io.tensorscope.Index;
import io.tensorscope.Tensor;
import io.tensorscope.TensorRandom;
import io.tensorscope.TensorScope;
import io.tensorscope.TopK;
import io.tensorscope.spark.SerializableTensor;
import io.tensorscope.spark.SparkTensors;
import java.io.Serializable;
import java.util.List;
import java.util.stream.LongStream;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import scala.Tuple2;

/** The demo's exact cosine top-10 search, over a corpus that is spread across executors. */
public final class SparkSearch {
  private static final int BLOCK_ROWS = 10_000;

  /** The best rows of the corpus for each query. It is no record, since Kryo 4 cannot copy one. */
  static final class Matches implements Serializable {
    private static final long serialVersionUID = 1L;

    final SerializableTensor rows;
    final SerializableTensor scores;

    Matches(Tensor rows, Tensor scores) {
      this.rows = SerializableTensor.of(rows);
      this.scores = SerializableTensor.of(scores);
    }
  }

  private SparkSearch() {}

  /** Searches random vectors, which the executors make. */
  public static void main(String[] args) {
    try (JavaSparkContext spark = new JavaSparkContext(new SparkConf().setAppName("search"));
        TensorScope driver = TensorScope.open("driver")) {
      List<Long> firstRows = LongStream.range(0, 20).mapToObj(i -> i * BLOCK_ROWS).toList();
      JavaPairRDD<Long, SerializableTensor> corpus =
          spark.parallelize(firstRows, 4).mapToPair(row -> new Tuple2<>(row, randomBlock(row)));

      Matches best = search(spark, corpus, TensorRandom.seeded(1).normal(FLOAT32, 3, 384));
      System.out.printf("Rows:%n%s%nCosines:%n%s%n", best.rows.toTensor(), best.scores.toTensor());
    }
  }

  /** The corpus is blocks of vectors, in order, each keyed by the number of its first row. */
  static Matches search(
      JavaSparkContext spark, JavaPairRDD<Long, SerializableTensor> corpus, Tensor queries) {
    Broadcast<SerializableTensor> sent = spark.broadcast(SerializableTensor.of(queries));
    try {
      return merge(corpus.map(block -> searchBlock(block._1, block._2, sent.value())).collect());
    } finally {
      sent.destroy();
    }
  }

  private static Matches searchBlock(
      long firstRow, SerializableTensor block, SerializableTensor sent) {
    try (TensorScope scope = SparkTensors.openTaskScope()) {
      Tensor vectors = block.toTensor();
      Tensor queries = sent.toTensor();
      Tensor cosines = queries.matmul(vectors.transpose());
      cosines.divideInPlace(lengths(vectors)).divideInPlace(lengths(queries).reshape(-1, 1));
      // A vector with a NaN or an infinity has NaN cosines, which topK would rank first.
      cosines.scatterInPlace(Double.NEGATIVE_INFINITY, Index.of(cosines.isnan()));
      TopK best = bestTen(cosines);
      return new Matches(best.indices().add(firstRow), best.values());
    }
  }

  private static Matches merge(List<Matches> blocks) {
    try (TensorScope scope = TensorScope.open("merge")) {
      Tensor rows = Tensor.concat(blocks.stream().map(b -> b.rows.toTensor()).toList(), 1);
      Tensor scores = Tensor.concat(blocks.stream().map(b -> b.scores.toTensor()).toList(), 1);
      TopK best = bestTen(scores);
      return new Matches(rows.takeAlongAxis(best.indices(), 1), best.values());
    }
  }

  private static TopK bestTen(Tensor scores) {
    return scores.topK((int) Math.min(10, scores.shape().get(1)));
  }

  /** The length of each row. That of a row of zeros is made tiny, so that its cosines are 0. */
  private static Tensor lengths(Tensor rows) {
    return rows.vectorNorm(1).maximum(Float.MIN_NORMAL);
  }

  private static SerializableTensor randomBlock(long seed) {
    try (TensorScope scope = SparkTensors.openTaskScope()) {
      return SerializableTensor.of(TensorRandom.seeded(seed).normal(FLOAT32, BLOCK_ROWS, 384));
    }
  }
}
