package io.tensorscope.samples;

import static io.tensorscope.DType.FLOAT32;
import static org.assertj.core.api.Assertions.assertThat;

import io.tensorscope.Index;
import io.tensorscope.Tensor;
import io.tensorscope.TensorRandom;
import io.tensorscope.TensorScope;
import io.tensorscope.spark.Cluster;
import io.tensorscope.spark.SerializableTensor;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.SparkConf;
import org.apache.spark.serializer.KryoSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import scala.Tuple2;

/** Real executor processes, with Kryo. */
class SparkSearchTest {
  @Test
  void theClustersAnswerIsTheDemos(@TempDir Path folder) {
    SparkConf kryo = new SparkConf().set("spark.serializer", KryoSerializer.class.getName());
    try (Cluster cluster = new Cluster(kryo, folder);
        TensorScope scope = TensorScope.open()) {
      TensorRandom random = TensorRandom.seeded(1);
      Tensor vectors = random.normal(FLOAT32, 7_000, 384);
      Tensor queries = random.normal(FLOAT32, 50, 384);
      List<Tuple2<Long, SerializableTensor>> blocks = new ArrayList<>();
      for (long first = 0; first < 7_000; first += 1_500) {
        // In reverse, so that a shuffle has to put them in order.
        Tensor block = vectors.slice(Index.range(first, first + 1_500));
        blocks.add(0, new Tuple2<>(first, SerializableTensor.of(block)));
      }

      SparkSearch.Matches found =
          SparkSearch.search(
              cluster.spark, cluster.spark.parallelizePairs(blocks, 4).sortByKey(), queries);

      List<Search.Matches> expected = new Search(vectors).search(queries);
      assertThat(expected).hasSize(50);
      for (int query = 0; query < expected.size(); query++) {
        assertThat(found.rows.toTensor().slice(Index.at(query)).toLongArray())
            .containsExactly(expected.get(query).rows());
        assertThat(found.scores.toTensor().slice(Index.at(query)).toFloatArray())
            .containsExactly(expected.get(query).scores());
      }
    }
  }
}
