package io.tensorscope;

import static io.tensorscope.DType.FLOAT32;
import static io.tensorscope.DType.UINT8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** The exception's fields, and advice that fits each case. */
@ExtendWith(NoLeaks.class)
class OutOfMemoryTest {
  private static final long MIB = 1 << 20;

  private final long processLimit = TensorMemory.limitBytes();

  @AfterEach
  void restoreTheLimit() {
    TensorMemory.setLimitBytes(processLimit);
  }

  private static TensorOutOfMemoryException refusal(Runnable op) {
    TensorOutOfMemoryException refusal =
        catchThrowableOfType(TensorOutOfMemoryException.class, op::run);
    assertThat(refusal).hasNoCause();
    return refusal;
  }

  @Test
  void anAncestorsLimitNamesItselfAndEachHolder() {
    try (TensorScope request = TensorScope.open("request", 10 * MIB)) {
      Tensor x = Tensor.ones(FLOAT32, 1024, 1024);
      try (TensorScope step = TensorScope.open("step")) {
        Tensor.ones(UINT8, 3 * MIB);
        Tensor.ones(UINT8, 1);
        long used = request.usedBytes();

        TensorOutOfMemoryException refusal = refusal(() -> x.add(x));

        assertThat(refusal)
            .hasMessage(
                """
                add: cannot allocate 4.0 MiB for float32[1024, 1024]
                  The limit of scope "request" is 10.0 MiB, and 7.0 MiB is in use:
                    4.0 MiB  scope "request": 1 tensor, float32[1024, 1024]
                    3.0 MiB  scope "step": 2 tensors, the largest uint8[3145728]
                  Open a scope inside the loop so that each pass frees its tensors, \
                or raise the scope's limit.\
                """);
        assertThat(refusal)
            .extracting("operation", "limitKind", "scopeName")
            .containsExactly("add", LimitKind.SCOPE, "request");
        assertThat(List.of(refusal.requestedBytes(), refusal.usedBytes(), refusal.limitBytes()))
            .containsExactly(4 * MIB, used, 10 * MIB);
        assertThat(request.usedBytes()).isEqualTo(used);
      }
      assertThat(x.add(x).getFloat(-1, -1)).isEqualTo(2);
    }
  }

  @Test
  void aRequestThatCouldNeverFitIsNotBlamedOnOthers() {
    Tensor.zeros(UINT8, MIB);

    assertThat(refusal(() -> Tensor.zeros(UINT8, 1L << 60)))
        .hasMessageContainingAll("1.0 EiB", "Freeing tensors cannot make room", "-Xmx");
  }

  @Test
  void theSystemsMemoryIsFoundAndNeverGivenAwayWhole() {
    long memory =
        ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize();
    assertThat(processLimit).isLessThan(memory);
    TensorMemory.setLimitBytes(4 * memory);

    TensorOutOfMemoryException refusal = refusal(() -> Tensor.zeros(UINT8, memory));

    assertThat(refusal.limitKind()).isEqualTo(LimitKind.SYSTEM);
    assertThat(refusal.getMessage()).containsPattern("from (physical memory|the .* limit)");
  }

  @Test
  void unscopedTensorsAreNamedWhileReachableAndFreedOnceNot() {
    TensorMemory.setLimitBytes(TensorMemory.usedBytes() + 10 * MIB);
    List<Tensor> kept = new ArrayList<>(List.of(Tensor.zeros(UINT8, 8 * MIB).unscope()));

    assertThat(refusal(() -> Tensor.zeros(UINT8, 4 * MIB)))
        .hasMessageContainingAll(
            "(from TensorMemory.setLimitBytes)", "8.0 MiB  unscoped", "Unscoped tensors stay");
    kept.clear();
    assertThat(Tensor.zeros(UINT8, 4 * MIB).size()).isEqualTo(4 * MIB);
  }

  @Test
  void viewsPayForThemselves() {
    Tensor x = Tensor.zeros(UINT8, 4);
    try (TensorScope views = TensorScope.open("views", MIB)) {
      Runnable aMillionViews =
          () -> {
            for (int i = 0; i < 1_000_000; i++) {
              x.slice("1:");
            }
          };
      assertThat(refusal(aMillionViews)).hasMessageContaining("a view of uint8[3]");
    }
  }

  @Test
  void aCopyThatTheHeapCannotHoldIsRefusedLikeAnyOther() {
    Tensor huge = Tensor.scalar(1f).broadcastTo(Runtime.getRuntime().maxMemory() / 4);

    assertThat(refusal(huge::toDoubleArray).limitKind()).isEqualTo(LimitKind.HEAP);
    assertThat(refusal(huge::toFloatArray)).hasMessageContainingAll("Java heap", "copyTo");
  }

  @Test
  void aScopesNameStaysOnItsLine() {
    try (TensorScope scope = TensorScope.open("a\"\n  b", 0)) {
      assertThat(refusal(() -> Tensor.scalar(1)))
          .hasMessageContaining("scope \"a\\\"\\n  b\" is 0 B");
    }
  }
}
