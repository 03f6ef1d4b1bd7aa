package io.tensorscope.tests;

import static io.tensorscope.DType.UINT8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tensorscope.interop.Segments;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.api.io.TempDir;

/** The checks are in a source file of their own, which only JDK 22 and newer can compile. */
class SegmentsTest {
  @Test
  void aSegmentIsSharedAndItsArenaCannotCloseUnderATensor(@TempDir Path folder) {
    assumeTrue(Jvm.NEWER_JDK != null, "TENSORSCOPE_TEST_JDK names no newer JDK");
    Path source = Jvm.CHECKOUT.resolve("tests/jvm/src/newerJdk/SegmentChecks.java");

    assertThat(Jvm.in(folder).javaHome(Path.of(Jvm.NEWER_JDK)).run(source.toString()))
        .endsWith("0 bytes in use\n");
  }

  @Test
  @EnabledForJreRange(max = JRE.JAVA_21)
  void anOlderJdkIsToldWhatItHas() {
    assertThatThrownBy(() -> Segments.wrap(new Object(), UINT8))
        .isInstanceOf(UnsupportedOperationException.class)
        .hasMessageContainingAll("JDK 22", "Tensor.wrap");
  }
}
