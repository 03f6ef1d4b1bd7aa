package io.tensorscope;

import static io.tensorscope.DType.FLOAT32;
import static io.tensorscope.DType.UINT8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tensorscope.MemoryReport.ScopeUsage;
import io.tensorscope.MemoryReport.TensorUsage;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** The report, the JMX bean and the Flight Recorder events. */
@ExtendWith(NoLeaks.class)
class VisibilityTest {
  private static final long MIB = 1 << 20;

  @Test
  void theReportIsATreeOfScopesLargestFirst() {
    try (TensorScope model = TensorScope.open("model", 64 * MIB)) {
      Tensor.zeros(UINT8, MIB);
      Tensor.zeros(FLOAT32, 1024, 1024).transpose();
      TensorScope.create(ScopeOptions.named("idle").parent(model));
      TensorScope.open("busy");
      Tensor.zeros(UINT8, 8 * MIB).close();
      Tensor.zeros(UINT8, 2 * MIB);

      MemoryReport report = TensorMemory.report();

      assertThat(report.toString())
          .startsWith("Tensor memory: ")
          .contains(
              report.limitSource(),
              """
                  scope "model": 7.0 MiB used, peak 13.0 MiB, limit 64.0 MiB, 3 tensors
                    4.0 MiB  float32[1024, 1024]
                    1.0 MiB  uint8[1048576]
                    scope "busy": 2.0 MiB used, peak 8.0 MiB, 1 tensor
                      2.0 MiB  uint8[2097152]
                    scope "idle": 0 B used, peak 0 B, 0 tensors\
              """);
      ScopeUsage usage = report.scopes().get(0).children().get(0);
      assertThat(usage.usedBytes()).isEqualTo(model.usedBytes());
      assertThat(usage.limitBytes()).hasValue(64 * MIB);
      assertThat(usage.largestTensors())
          .extracting(TensorUsage::shape)
          .containsExactly(Shape.of(1024, 1024), Shape.of(MIB));
    }
  }

  @Test
  void aReportNeedsNoRoomAndStaysShortForAHugeTree() {
    long limit = TensorMemory.limitBytes();
    for (int i = 0; i < 5000; i++) {
      TensorScope.create(ScopeOptions.named("leaf").parent(TensorScope.open("level")));
    }
    TensorMemory.setLimitBytes(0);
    try {
      assertThat(TensorMemory.report().toString().lines()).hasSizeBetween(16, 100);
    } finally {
      TensorMemory.setLimitBytes(limit);
    }
  }

  @Test
  void aReportKeepsNoTensorFromBeingFreed() throws InterruptedException {
    Thread reporter =
        new Thread(
            () -> {
              while (!Thread.interrupted()) {
                TensorMemory.report();
              }
            });
    reporter.start();
    try (TensorScope server = TensorScope.open("server")) {
      for (int pass = 0; pass < 20_000; pass++) {
        try (TensorScope request = TensorScope.open("request")) {
          Tensor.zeros(UINT8, 1000).add(1).close();
        }
        assertThat(server.usedBytes()).isZero();
      }
    } finally {
      reporter.interrupt();
      reporter.join();
    }
  }

  @Test
  void theBeanShowsTheFiguresUntilItIsRemoved() throws Exception {
    MBeanServer server = ManagementFactory.getPlatformMBeanServer();
    ObjectName name = new ObjectName("io.tensorscope:type=TensorMemory");
    Tensor.zeros(UINT8, MIB);
    TensorMemory.registerMBean();
    TensorMemory.registerMBean();

    assertThat(server.getAttribute(name, "UsedBytes")).isEqualTo(TensorMemory.usedBytes());
    assertThat(server.getAttribute(name, "LimitBytes")).isEqualTo(TensorMemory.limitBytes());
    assertThat((String) server.invoke(name, "report", null, null)).contains("uint8[1048576]");
    TensorMemory.unregisterMBean();
    assertThat(server.queryNames(new ObjectName("io.tensorscope:*"), null)).isEmpty();
  }

  @Test
  void flightRecorderHearsOfRefusalsSpillsAndUnclosedTensors(@TempDir Path folder)
      throws Exception {
    Path file = folder.resolve("events.jfr");
    try (Recording recording = new Recording()) {
      recording.start();
      try (TensorScope tight = TensorScope.open("tight", MIB)) {
        assertThatThrownBy(() -> Tensor.zeros(UINT8, 2 * MIB))
            .isInstanceOf(TensorOutOfMemoryException.class);
        TensorScope.open(ScopeOptions.named("spilling").spillTo(folder));
        Tensor.zeros(UINT8, 3 * MIB);
      }
      Tensor.zeros(UINT8, 4 * MIB).unscope();
      while (TensorMemory.usedBytes() >= 4 * MIB) {
        System.gc();
      }
      recording.dump(file);
    }

    Map<String, RecordedEvent> events = new HashMap<>();
    RecordingFile.readAllEvents(file).forEach(it -> events.put(it.getEventType().getName(), it));
    assertThat(events.get("io.tensorscope.Refusal").getString("scopeName")).isEqualTo("tight");
    assertThat(events.get("io.tensorscope.Spill").getLong("bytes")).isEqualTo(3 * MIB);
    assertThat(events.get("io.tensorscope.UnclosedTensor").getString("tensor"))
        .isEqualTo("uint8[4194304]");
  }
}
