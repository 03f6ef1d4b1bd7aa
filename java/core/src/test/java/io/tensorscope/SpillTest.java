package io.tensorscope;

import static io.tensorscope.DType.FLOAT32;
import static io.tensorscope.DType.UINT8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

@ExtendWith(NoLeaks.class)
class SpillTest {
  @TempDir Path folder;

  private static TensorScope spilling(Path folder) {
    return TensorScope.open(ScopeOptions.named("big").limit(1 << 20).spillTo(folder));
  }

  private static Tensor work() {
    Tensor x = TensorRandom.seeded(1).normal(FLOAT32, 700, 700);
    Tensor scores = x.matmul(x.transpose()).addInPlace(x.exp());
    return scores.take(scores.reshape(-1).argsort().remainder(700).slice(":700"), 0).sort();
  }

  @Test
  void opsOnSpilledTensorsGiveTheAnswersOfOpsInMemory() {
    float[] expected = work().toFloatArray();
    try (TensorScope scope = spilling(folder)) {
      assertThat(TensorScope.compute(SpillTest::work).toFloatArray()).isEqualTo(expected);
      assertThat(TensorMemory.spilledBytes()).isEqualTo(4 * 700 * 700);
      assertThat(scope.peakBytes()).isLessThanOrEqualTo(1 << 20);
    }
    assertThat(TensorMemory.spilledBytes()).isZero();
    assertThat(folder).isEmptyDirectory();
  }

  @Test
  @DisabledOnOs(value = OS.WINDOWS, disabledReason = "a file may keep its name until it is closed")
  void aSpilledTensorsFileHasNoName() {
    try (TensorScope scope = spilling(folder)) {
      Tensor.zeros(UINT8, 5_000_000);
      assertThat(TensorMemory.spilledBytes()).isEqualTo(5_000_000);
      assertThat(folder).isEmptyDirectory();
    }
  }

  @Test
  void whatFitsStaysInMemoryAndSpilledZerosAreZeros() {
    try (TensorScope scope = spilling(folder)) {
      Tensor.ones(UINT8, 500_000);
      assertThat(TensorMemory.spilledBytes()).isZero();
      assertThat(Tensor.zeros(UINT8, 5_000_000).any().getLong()).isZero();
      assertThat(TensorMemory.report().spilledBytes()).isEqualTo(5_000_000);
    }
  }

  @Test
  void aDiskWithoutRoomGivesTheTypedException() {
    try (TensorScope scope = spilling(folder)) {
      TensorOutOfMemoryException refusal =
          catchThrowableOfType(
              TensorOutOfMemoryException.class, () -> Tensor.zeros(UINT8, 1L << 55));

      assertThat(refusal.limitKind()).isEqualTo(LimitKind.DISK);
      assertThat(refusal.requestedBytes()).isEqualTo(1L << 55);
      assertThat(refusal).hasMessageContainingAll(folder.toString(), "Free some disk space");
      assertThat(scope.usedBytes()).isZero();
    }
  }

  @Test
  void aMissingFolderIsRefusedWhenTheScopeOpens() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> spilling(folder.resolve("missing")))
        .withMessageStartingWith("open: cannot spill to " + folder.resolve("missing"));
  }

  @Test
  @EnabledOnOs(value = OS.LINUX, disabledReason = "only Linux has tmpfs")
  void tmpfsIsRefusedBecauseItIsMemory() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> spilling(Path.of("/dev/shm")))
        .withMessageContainingAll("tmpfs", "memory");
  }
}
