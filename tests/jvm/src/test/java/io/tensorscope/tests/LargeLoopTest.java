package io.tensorscope.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** The loop of tensorflow/java#186, which there ends in a NullPointerException. */
@Tag("lifetime")
@ParameterizedClass
@ValueSource(strings = {"LargeLoop", "LargeLoopKt"})
record LargeLoopTest(String program) {
  @Test
  void insideOneScopeTheExceptionNamesSizeLimitHolderAndRemedy(@TempDir Path folder) {
    assertThat(run(folder, "one-scope"))
        .contains(
            "PROCESS refused 400000",
            "zeros: cannot allocate 381.5 MiB for float32[10000, 10000]",
            "1.0 GiB (from -Dtensorscope.memory.limit)",
            "762.9 MiB  scope \"import\": 2 tensors",
            "Open a scope inside the loop",
            "-Xmx")
        .endsWith("\n2 passes, 0 bytes in use\n");
  }

  @Test
  void withAScopePerPassTheLoopFinishesWithoutTheCollector(@TempDir Path folder) {
    assertThat(run(folder, "scope-per-pass", "-Xlog:gc"))
        .doesNotContain("System.gc()")
        .endsWith("\n1000 passes, 0 bytes in use\n");
  }

  @Test
  void withNoScopeTheLoopFinishes(@TempDir Path folder) {
    assertThat(run(folder, "no-scope")).startsWith("1000 passes");
  }

  private String run(Path folder, String form, String... options) {
    return Jvm.in(folder)
        .options("-Xmx128m", "-Dtensorscope.memory.limit=1g")
        .options(options)
        .run("io.tensorscope.tests." + program, form);
  }
}
