package io.tensorscope.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import org.apache.spark.SparkConf;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class MemorySettingsTest {
  private static final int PROCESSORS = 8;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          192  | master=yarn
          102  | master=yarn executor.memory=4g
          179  | master=yarn executor.memory=6g executor.memoryOverhead=691
          3456 | master=yarn executor.memory=8g executor.memoryOverhead=4g
          3456 | master=yarn executor.memory=8g executor.memoryOverheadFactor=0.5
          832  | master=yarn executor.minMemoryOverhead=1g
          64   | master=yarn executor.minMemoryOverhead=1g executor.memoryOverhead=256m
          192  | master=yarn memory.offHeap.enabled=true memory.offHeap.size=4g
          192  | master=yarn kubernetes.memoryOverheadFactor=1
          832  | master=k8s://cluster kubernetes.memoryOverheadFactor=1
          320  | master=k8s://cluster kubernetes.memoryOverheadFactor=1 executor.memoryOverheadFactor=0.5
          192  | master=yarn tensorscope.task.limit=1g
          192  | master=local-cluster[2,1,1024]
          """)
  void anExecutorGetsWhatTheJvmLeavesOfTheOverhead(long mib, String settings) {
    assertThat(parse(settings).executorLimit()).isEqualTo(mib << 20);
  }

  @ParameterizedTest
  @ValueSource(strings = {"1g", "64m"})
  void spark3HasNoSettingForTheMinimumOverhead(String minimum) {
    MemorySettings settings = parse("3.5.10", "master=yarn executor.minMemoryOverhead=" + minimum);

    assertThat(settings.executorLimit()).isEqualTo(192L << 20);
  }

  @ParameterizedTest
  @ValueSource(strings = {"master=local", "master=local[2]"})
  void localModeKeepsTheProcessLimit(String settings) {
    assertThat(parse(settings).executorLimit()).isEqualTo(Long.MAX_VALUE);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          2400 | 1 | master=yarn
          2400 | 1 | master=k8s://cluster
          300  | 1 | master=spark://cluster
          600  | 1 | master=yarn executor.cores=4
          1200 | 2 | master=yarn executor.cores=5 task.cpus=2
          300  | 1 | master=yarn executor.cores=4 task.cpus=0.5
          2400 | 4 | master=yarn executor.cores=4
          2400 | 4 | master=yarn
          2400 | 1 | master=local
          800  | 1 | master=local[3,2] executor.cores=1
          300  | 1 | master=local[*]
          4096 | 1 | master=yarn executor.cores=4 tensorscope.task.limit=4k
          """)
  void tasksShareTheProcessLimit(long bytes, int wholeCpus, String settings) {
    assertThat(parse(settings).taskLimit(2400, wholeCpus)).isEqualTo(bytes);
  }

  @ParameterizedTest
  @ValueSource(strings = {"lots", "-1", "1.5g", "99999999999t"})
  void anUnreadableLimitIsNamed(String limit) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> parse("tensorscope.task.limit=" + limit).taskLimit(2400, 1))
        .withMessage(
            "spark.tensorscope.task.limit is \"%s\", but must be a size such as 512m or 2g", limit);
  }

  private static MemorySettings parse(String settings) {
    return parse("4.0.0", settings);
  }

  private static MemorySettings parse(String sparkVersion, String settings) {
    SparkConf conf = new SparkConf(false);
    for (String setting : settings.split(" ")) {
      String[] keyAndValue = setting.split("=");
      conf.set("spark." + keyAndValue[0], keyAndValue[1]);
    }
    return new MemorySettings(conf, sparkVersion, PROCESSORS);
  }
}
