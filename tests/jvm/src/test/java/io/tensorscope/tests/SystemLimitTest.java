package io.tensorscope.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** With no TensorScope setting, a {@code ulimit} ends in the exception and never in an abort. */
@EnabledOnOs(value = OS.LINUX, disabledReason = "only Linux enforces these limits")
@DisabledIfSystemProperty(
    named = "tensorscope.test.emulated",
    matches = "true",
    disabledReason = "the limit would be the emulator's")
@Tag("lifetime")
class SystemLimitTest {
  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(strings = {"before", "after"})
  void underAnAddressSpaceLimit(String heapFills) {
    // The JVM and malloc reserve addresses by the number of cores, unless told otherwise.
    Jvm jvm =
        Jvm.in(folder)
            .after("ulimit -v " + (2 << 20))
            .environment("MALLOC_ARENA_MAX", 2)
            .options("-Xmx128m", "-XX:CompressedClassSpaceSize=64m", "-XX:+UseSerialGC");

    assertServes(jvm, heapFills, 2048);
  }

  @ParameterizedTest
  @ValueSource(strings = {"before", "after"})
  void underADataLimit(String heapFills) {
    Jvm jvm = Jvm.in(folder).after("ulimit -d " + (1 << 20));

    assertServes(jvm.options("-Xmx128m", "-XX:+UseSerialGC"), heapFills, 1024);
  }

  /** Runs {@link Service}, which must get a useful share of the limit and then be refused. */
  static void assertServes(Jvm jvm, String heapFills, int limitMib) {
    String output = jvm.run(Service.class, heapFills);

    assertThat(mebibytesBeforeRefusal(output)).as(output).isBetween(128, limitMib);
    assertThat(output).contains("30 clients were refused", "\n0 bytes are left", "then read 1");
  }

  static int mebibytesBeforeRefusal(String output) {
    System.out.println(output);
    Matcher refusal = Pattern.compile("refused after (\\d+) MiB").matcher(output);
    assertThat(refusal.find()).as(output).isTrue();
    return Integer.parseInt(refusal.group(1));
  }
}
