package io.tensorscope.spark;

import io.tensorscope.TensorMemory;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.Function0;

/** Two executor processes on loopback, each of which runs two tasks at once. */
public final class Cluster implements AutoCloseable {
  static final int SLOTS = 4;

  public final JavaSparkContext spark;
  private final Path folder;

  public Cluster(SparkConf conf, Path folder) {
    this.folder = folder;
    conf.setMaster("local-cluster[2, 2, 512]")
        .setAppName("test")
        // As spark-submit's --jars would, so that the library is in a class loader of the job's.
        .setJars(System.getProperty("tensorscope.test.jars").split(File.pathSeparator))
        .set("spark.executor.cores", "2")
        .set("spark.executor.memory", "512m")
        .set("spark.executor.extraJavaOptions", "-XX:+UseSerialGC -XX:TieredStopAtLevel=1");
    spark = new JavaSparkContext(conf);
  }

  /** Runs the work in every slot at once, which shows too that all earlier tasks have ended. */
  <T> List<T> inEverySlot(Function0<T> work) throws IOException {
    String meeting = newFolder();
    return spark
        .parallelize(Collections.nCopies(SLOTS, 0), SLOTS)
        .map(
            slot -> {
              sign(meeting);
              awaitSignatures(meeting, SLOTS);
              return work.call();
            })
        .collect();
  }

  /** The tensor bytes in each executor, by its process id. */
  Map<Long, Long> usedBytes() throws IOException {
    Map<Long, Long> used = new TreeMap<>();
    inEverySlot(() -> new long[] {ProcessHandle.current().pid(), TensorMemory.usedBytes()})
        .forEach(pair -> used.merge(pair[0], pair[1], Math::max));
    return used;
  }

  /** A folder through which tasks and the test can signal. */
  String newFolder() throws IOException {
    return Files.createTempDirectory(folder, "signatures").toString();
  }

  static void sign(String folder) throws IOException {
    Files.createTempFile(Path.of(folder), ProcessHandle.current().pid() + "-", "");
  }

  /** The process id of each call of {@link #sign}. */
  static List<Long> signatures(String folder) throws IOException {
    try (Stream<Path> files = Files.list(Path.of(folder))) {
      return files.map(file -> Long.valueOf(file.getFileName().toString().split("-")[0])).toList();
    }
  }

  static void awaitSignatures(String folder, int count) throws IOException, InterruptedException {
    while (signatures(folder).size() < count) {
      Thread.sleep(20);
    }
  }

  @Override
  public void close() {
    spark.close();
  }
}
