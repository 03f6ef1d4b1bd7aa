package io.tensorscope.spark;

import static io.tensorscope.DType.FLOAT32;
import static io.tensorscope.DType.INT8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.tensorscope.DType;
import io.tensorscope.LimitKind;
import io.tensorscope.Tensor;
import io.tensorscope.TensorMemory;
import io.tensorscope.TensorOutOfMemoryException;
import io.tensorscope.TensorScope;
import io.tensorscope.onnx.OnnxModel;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkException;
import org.apache.spark.SparkFiles;
import org.apache.spark.api.java.JavaFutureAction;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.function.VoidFunction;
import org.apache.spark.broadcast.Broadcast;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Real executor processes, with Java serialisation. */
class ClusterTest {
  /** The least overhead, 384 MiB, less the margin for a heap of 512 MiB. */
  private static final long EXECUTOR_LIMIT = (384L - 128 - 32) << 20;

  private static Cluster cluster;
  private static Set<Long> executors;

  @BeforeAll
  static void start(@TempDir Path folder) throws IOException {
    cluster = new Cluster(new SparkConf().set("spark.task.maxFailures", "1"), folder);
    executors = cluster.usedBytes().keySet();
    assertThat(executors).hasSize(2).doesNotContain(ProcessHandle.current().pid());
  }

  @AfterAll
  static void stop() {
    cluster.close();
  }

  @AfterEach
  void theSameExecutorsLiveOnAndHoldNothing() throws IOException {
    assertThat(cluster.usedBytes())
        .containsOnlyKeys(executors)
        .allSatisfy((pid, bytes) -> assertThat(bytes).isZero());
  }

  @Test
  void anOversizedTaskFailsWithOurException() {
    TensorOutOfMemoryException refusal =
        refusalOf(
            record -> {
              // Each would fit alone, but a task's scopes share its limit.
              for (int scope = 0; scope < 2; scope++) {
                SparkTensors.openTaskScope();
                Tensor.ones(INT8, 60 << 20);
              }
            });
    assertThat(refusal.limitKind()).isEqualTo(LimitKind.SCOPE);
    assertThat(refusal.limitBytes()).isEqualTo(EXECUTOR_LIMIT / 2);
    assertThat(refusal.scopeName())
        .matches("partition 0 of stage \\d+ \\(see spark.executor.memoryOverhead\\)");
  }

  @Test
  void anOversizedSharedValueFailsWithOurException() {
    TensorOutOfMemoryException refusal =
        refusalOf(
            record ->
                SparkTensors.perExecutor(
                    "too large", () -> List.of(Tensor.ones(INT8, 8), Tensor.ones(INT8, 1 << 30))));
    assertThat(refusal.limitKind()).isEqualTo(LimitKind.PROCESS);
    assertThat(refusal.limitBytes()).isEqualTo(EXECUTOR_LIMIT);
  }

  @Test
  void aCopyTooLargeForTheHeapFailsWithOurException() {
    TensorOutOfMemoryException refusal =
        refusalOf(
            record -> {
              SparkTensors.openTaskScope();
              SerializableTensor.of(Tensor.ones(FLOAT32).broadcastTo(1L << 40));
            });
    assertThat(refusal.limitKind()).isEqualTo(LimitKind.HEAP);
  }

  @Test
  void aLazyIteratorKeepsItsScopeEvenIfItIsNeverFinished() {
    JavaRDD<Long> squares =
        oneRecord()
            .mapPartitions(
                records -> {
                  SparkTensors.openTaskScope();
                  Tensor numbers = Tensor.arange(1 << 20);
                  return IntStream.range(0, 1000).mapToObj(i -> square(numbers, i)).iterator();
                });
    // The records' tensors, 8 MiB each, add up to more than the task's limit.
    assertThat(squares.take(40)).hasSize(40).startsWith(0L, 1L, 4L, 9L).endsWith(39L * 39);
  }

  private static long square(Tensor numbers, int number) {
    try (TensorScope record = SparkTensors.openTaskScope()) {
      return numbers.multiply(number).getLong(number);
    }
  }

  @Test
  void aKilledTaskFreesItsTensors() throws Exception {
    String started = cluster.newFolder();
    cluster.spark.setJobGroup("doomed", "waits to be interrupted", true);
    JavaFutureAction<Void> job =
        oneRecord()
            .foreachAsync(
                record -> {
                  SparkTensors.openTaskScope();
                  Tensor.ones(INT8, 1 << 20);
                  Cluster.sign(started);
                  new CountDownLatch(1).await();
                });
    cluster.spark.clearJobGroup();
    Cluster.awaitSignatures(started, 1);
    cluster.spark.cancelJobGroup("doomed");
    assertThatThrownBy(job::get).cause().hasMessageContaining("cancelled");
  }

  @Test
  void everyDtypeTravelsInBroadcastsAndShuffles() {
    List<SerializableTensor> sent;
    try (TensorScope scope = TensorScope.open()) {
      Tensor view = Tensor.arange(12).reshape(3, 4);
      sent =
          Stream.of(DType.values())
              .map(dtype -> SerializableTensor.of(view.astype(dtype).transpose()))
              .toList();
    }
    Broadcast<List<SerializableTensor>> broadcast = cluster.spark.broadcast(sent);
    List<SerializableTensor> received =
        cluster
            .spark
            .parallelize(List.of(0, 1, 2, 3), Cluster.SLOTS)
            .flatMap(record -> broadcast.value().iterator())
            .map(
                tensor -> {
                  SparkTensors.openTaskScope();
                  return SerializableTensor.of(tensor.toTensor());
                })
            .distinct()
            .collect();
    assertThat(received).containsExactlyInAnyOrderElementsOf(sent);
  }

  @Test
  void eachExecutorLoadsAModelOnce() throws IOException {
    cluster.spark.addFile(System.getProperty("tensorscope.test.model"));
    Set<String> instances = new HashSet<>();
    for (int job = 0; job < 2; job++) {
      assertThat(cluster.inEverySlot(ClusterTest::runModel)).containsOnly(List.of(11f, 12f, 13f));
      instances.addAll(cluster.inEverySlot(() -> identityOf(model())));
    }
    assertThat(instances).hasSameSizeAs(executors);
    assertThat(cluster.inEverySlot(() -> TensorMemory.usedBytes() == model().usedBytes()))
        .containsOnly(true);

    // Only so that the other tests find the executors empty.
    cluster.inEverySlot(
        () -> {
          model().close();
          return 0;
        });
  }

  @Test
  void tasksThatAskAtOnceShareOneLoad() throws IOException {
    String asked = cluster.newFolder();
    String loads = cluster.newFolder();
    cluster.inEverySlot(
        () -> {
          Cluster.sign(asked);
          return SparkTensors.perExecutor(
              "slow",
              () -> {
                Cluster.sign(loads);
                Cluster.awaitSignatures(asked, Cluster.SLOTS);
                return 0;
              });
        });
    assertThat(Cluster.signatures(loads)).containsExactlyInAnyOrderElementsOf(executors);
  }

  @Test
  void theDriverHasNoTask() {
    assertThatExceptionOfType(IllegalStateException.class)
        .isThrownBy(SparkTensors::openTaskScope)
        .withMessageStartingWith("openTaskScope: this thread is not running a Spark task");
    assertThatExceptionOfType(IllegalStateException.class)
        .isThrownBy(() -> SparkTensors.perExecutor("model", () -> 1))
        .withMessageStartingWith("perExecutor: this thread is not running a Spark task");
  }

  private static OnnxModel model() throws IOException {
    return SparkTensors.perExecutor(
        "affine", () -> OnnxModel.load(Path.of(SparkFiles.get("affine.onnx"))));
  }

  private static List<Float> runModel() throws IOException {
    SparkTensors.openTaskScope();
    Map<String, Tensor> inputs =
        Map.of("x", Tensor.ones(FLOAT32, 1, 3), "shift", Tensor.scalar(10f));
    float[] y = model().run(inputs).get("y").toFloatArray();
    return List.of(y[0], y[1], y[2]);
  }

  private static String identityOf(Object value) {
    return ProcessHandle.current().pid() + " " + System.identityHashCode(value);
  }

  private static JavaRDD<Integer> oneRecord() {
    return cluster.spark.parallelize(List.of(0), 1);
  }

  private static TensorOutOfMemoryException refusalOf(VoidFunction<Integer> task) {
    Throwable failure = catchThrowable(() -> oneRecord().foreach(task));
    assertThat(failure)
        .isInstanceOf(SparkException.class)
        .hasCauseInstanceOf(TensorOutOfMemoryException.class);
    return (TensorOutOfMemoryException) failure.getCause();
  }
}
