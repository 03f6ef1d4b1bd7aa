package io.tensorscope.spark;

import static io.tensorscope.DType.INT8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tensorscope.Tensor;
import io.tensorscope.TensorMemory;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.function.LongUnaryOperator;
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

  @Test
  void clientsWithTheirOwnCodeHaveTheirOwnNamesUntilTheyLeave() throws Exception {
    try (JavaSparkContext spark = start(new SparkConf())) {
      assertThat(inTask(spark, () -> share(1))).isEqualTo(1);
      long before = TensorMemory.usedBytes();

      assertThat(inTask(spark, () -> askTwiceAsNewClient(2))).isEqualTo(2);
      assertThat(inTask(spark, () -> askTwiceAsNewClient(3))).isEqualTo(3);

      for (int tries = 0; tries < 600 && TensorMemory.usedBytes() > before; tries++) {
        System.gc();
        inTask(spark, () -> share(4));
        Thread.sleep(50);
      }
      assertThat(TensorMemory.usedBytes()).isLessThanOrEqualTo(before);
      assertThat(inTask(spark, () -> share(4))).isEqualTo(1);
    }
  }

  /** Runs {@link Client} in a class loader of its own, as Spark Connect runs a session's code. */
  private static long askTwiceAsNewClient(long value) throws Exception {
    byte[] code;
    try (InputStream file = Client.class.getResourceAsStream("LocalModeTest$Client.class")) {
      code = file.readAllBytes();
    }
    var session =
        new ClassLoader(Client.class.getClassLoader()) {
          final Class<?> client = defineClass(null, code, 0, code.length);
        };
    LongUnaryOperator client = (LongUnaryOperator) session.client.getConstructor().newInstance();
    client.applyAsLong(value);
    return client.applyAsLong(-value);
  }

  public static final class Client implements LongUnaryOperator {
    @Override
    public long applyAsLong(long value) {
      return SparkTensors.perExecutor("value", () -> Tensor.scalar(value)).getLong();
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
