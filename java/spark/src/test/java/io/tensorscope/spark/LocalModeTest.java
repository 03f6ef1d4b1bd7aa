package io.tensorscope.spark;

import static io.tensorscope.DType.INT8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tensorscope.Tensor;
import io.tensorscope.TensorMemory;
import java.io.IOException;
import java.util.List;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.Function0;
import org.junit.jupiter.api.Test;

class LocalModeTest {
  private static volatile Tensor shared;

  @Test
  void sharedValuesLastForOneApplication() {
    long processLimit = TensorMemory.limitBytes();
    try (JavaSparkContext spark = start(new SparkConf())) {
      assertThatThrownBy(() -> inTask(spark, LocalModeTest::failToLoad))
          .hasCauseInstanceOf(IOException.class);
      assertThat(shared.isClosed()).isTrue();
      assertThat(inTask(spark, () -> share(1))).isEqualTo(1);
      assertThat(inTask(spark, () -> share(2))).isEqualTo(1);
    }
    Tensor first = shared;
    try (JavaSparkContext spark = start(new SparkConf())) {
      assertThat(inTask(spark, () -> share(3))).isEqualTo(3);
    }
    assertThat(first.isClosed()).isTrue();
    assertThat(TensorMemory.limitBytes()).isEqualTo(processLimit);
  }

  @Test
  void theSettingIsTheTasksLimit() {
    try (JavaSparkContext spark =
        start(new SparkConf().set("spark.tensorscope.task.limit", "1m"))) {
      Function0<Long> tooLarge =
          () -> {
            SparkTensors.openTaskScope();
            return Tensor.zeros(INT8, 2 << 20).size();
          };
      assertThatThrownBy(() -> inTask(spark, tooLarge))
          .hasMessageContaining(
              "\"partition 0 of stage 0 (see spark.tensorscope.task.limit)\" is 1.0 MiB");
    }
  }

  private static long share(long value) {
    shared = SparkTensors.perExecutor("value", () -> Tensor.scalar(value));
    return shared.getLong();
  }

  private static long failToLoad() throws IOException {
    return SparkTensors.<Long, IOException>perExecutor(
        "value",
        () -> {
          shared = Tensor.scalar(0L);
          throw new IOException("no such model");
        });
  }

  private static JavaSparkContext start(SparkConf conf) {
    return new JavaSparkContext("local", "test", conf);
  }

  private static long inTask(JavaSparkContext spark, Function0<Long> work) {
    return spark.parallelize(List.of(0), 1).map(record -> work.call()).first();
  }
}
