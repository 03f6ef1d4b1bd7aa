package io.tensorscope.spark;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.SparkConf;

/**
 * The limits that follow from Spark's settings.
 *
 * <p>An executor's container is its heap, its overhead and any off-heap pool. Spark fills the heap
 * and the pool as it sees fit, so tensors get only what the JVM leaves of the overhead.
 */
final class MemorySettings {
  private static final String TASK_LIMIT = "spark.tensorscope.task.limit";
  private static final String OVERHEAD = "spark.executor.memoryOverhead";
  private static final long MINIMUM_OVERHEAD_MIB = 384;
  private static final Pattern LOCAL_MASTER = Pattern.compile("local(?:\\[(\\d+|\\*).*)?");

  private final SparkConf conf;
  private final int processors;
  private final String master;
  private final String sparkVersion;

  MemorySettings(SparkConf conf, String sparkVersion, int processors) {
    this.conf = conf;
    this.sparkVersion = sparkVersion;
    this.processors = processors;
    this.master = conf.get("spark.master", "");
  }

  /**
   * The bytes for all the tensors of an executor. It is {@link Long#MAX_VALUE} in local mode, which
   * has no overhead.
   */
  long executorLimit() {
    if (LOCAL_MASTER.matcher(master).matches()) {
      return Long.MAX_VALUE;
    }
    long heapMib = conf.getSizeAsMb("spark.executor.memory", "1g");
    long overheadMib = overheadMib(heapMib);
    // The margin that the default process limit leaves to the JVM.
    long marginMib = 128 + heapMib / 16;
    return Math.max(overheadMib - marginMib, overheadMib / 4) << 20;
  }

  /** The setting that a user would change to give a task more. */
  String taskLimitSetting() {
    return conf.contains(TASK_LIMIT) || LOCAL_MASTER.matcher(master).matches()
        ? TASK_LIMIT
        : OVERHEAD;
  }

  /** The bytes for a task that Spark has given {@code wholeCpus}. */
  long taskLimit(long processLimit, int wholeCpus) {
    if (conf.contains(TASK_LIMIT)) {
      return chosenTaskLimit();
    }
    // The setting may be a fraction, which the task rounds up. A stage's resource profile beats it.
    double setting = conf.getDouble("spark.task.cpus", 1);
    double cpus = Math.ceil(setting) == wholeCpus ? setting : wholeCpus;
    return processLimit / Math.max(1, (long) (cores() / cpus));
  }

  private long chosenTaskLimit() {
    try {
      return conf.getSizeAsBytes(TASK_LIMIT);
    } catch (IllegalArgumentException unreadable) {
      throw new IllegalArgumentException(
          "%s is \"%s\", but must be a size such as 512m or 2g"
              .formatted(TASK_LIMIT, conf.get(TASK_LIMIT)));
    }
  }

  private long overheadMib(long heapMib) {
    if (conf.contains(OVERHEAD)) {
      return conf.getSizeAsMb(OVERHEAD);
    }
    double usual =
        isKubernetes() ? conf.getDouble("spark.kubernetes.memoryOverheadFactor", 0.1) : 0.1;
    double factor = conf.getDouble("spark.executor.memoryOverheadFactor", usual);
    return Math.max((long) (factor * heapMib), minimumOverheadMib());
  }

  /** Spark 3 sizes the container without the setting, so tensors must not count on it there. */
  private long minimumOverheadMib() {
    return sparkVersion.startsWith("3.")
        ? MINIMUM_OVERHEAD_MIB
        : conf.getSizeAsMb("spark.executor.minMemoryOverhead", MINIMUM_OVERHEAD_MIB + "m");
  }

  private int cores() {
    Matcher local = LOCAL_MASTER.matcher(master);
    if (local.matches()) {
      String threads = local.group(1);
      return threads == null ? 1 : threads.equals("*") ? processors : Integer.parseInt(threads);
    }
    // A standalone worker gives an executor all its cores.
    int usual = master.equals("yarn") || isKubernetes() ? 1 : processors;
    return conf.getInt("spark.executor.cores", usual);
  }

  private boolean isKubernetes() {
    return master.startsWith("k8s:");
  }
}
