package io.tensorscope.models;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What only a JVM of its own can show: how it ends, and its resident memory. */
class ProcessTest {
  /** Only there to end a hang. */
  private static final int TIME_LIMIT_MINUTES = 15;

  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource({
    "static, 0",
    "static, 7",
    "closed, 0",
    "closed, 7",
    "unclosed, 0",
    "unclosed, 7",
    "running, 0",
    "running, 7",
    "running closed, 0",
    "running hooked, 7"
  })
  void theProcessEndsWithItsOwnCode(String state, int code) throws Exception {
    assertThat(fork(code, Ending.class, state, Integer.toString(code)))
        .isEqualToIgnoringNewLines("done");
  }

  @Test
  @EnabledOnOs(value = OS.LINUX, disabledReason = "it reads /proc")
  @DisabledIfSystemProperty(
      named = "tensorscope.test.emulated",
      matches = "true",
      disabledReason = "/proc describes the emulator")
  void reloadingLeavesResidentMemoryLevel() throws Exception {
    long[] resident = fork(0, Reloading.class).lines().mapToLong(Long::parseLong).toArray();
    assertThat(resident).hasSize(Reloading.ROUNDS);
    long early = 0;
    long late = 0;
    for (int round = 20; round < 40; round++) {
      early = Math.max(early, resident[round]);
      late = Math.max(late, resident[Reloading.ROUNDS - 40 + round]);
    }
    System.out.printf("resident: %d KiB by round 40, %d KiB by the last%n", early, late);
    assertThat(late - early).as("growth in KiB").isLessThan(8 << 10);
  }

  /** Runs a program, checks how it ended, and returns what it printed. */
  private String fork(int code, Class<?> main, String... arguments) throws Exception {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    // A heap that is all resident from the start, and a small compiler, keep the JVM's part level.
    command.addAll(List.of("-Xms64m", "-Xmx64m", "-XX:+AlwaysPreTouch", "-XX:TieredStopAtLevel=1"));
    command.add("--enable-native-access=ALL-UNNAMED");
    command.add("-D" + Case.PROPERTY + "=" + Case.FOLDER);
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
    command.addAll(List.of(arguments));
    Path log = folder.resolve("output");
    ProcessBuilder builder = new ProcessBuilder(command).directory(folder.toFile());
    Process process = builder.redirectErrorStream(true).redirectOutput(log.toFile()).start();
    try {
      assertThat(process.waitFor(TIME_LIMIT_MINUTES, TimeUnit.MINUTES)).as("it ended").isTrue();
      assertThat(process.exitValue()).as("after:%n%s", Files.readString(log)).isEqualTo(code);
      assertThat(folder.toFile().list()).as("no crash log").containsExactly("output");
      return Files.readString(log);
    } finally {
      process.destroyForcibly();
    }
  }
}
