package io.tensorscope.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Runs a program in a JVM of its own, for what a shared one cannot show: limits, loading, exit. */
final class Jvm {
  static final Path CHECKOUT = Path.of(System.getProperty("tensorscope.test.root"));
  static final String TEST_CLASS_PATH = System.getProperty("java.class.path");

  /** The home of a JDK, 24 or newer, or null. */
  static final String NEWER_JDK = System.getenv("TENSORSCOPE_TEST_JDK");

  /** Only there to end a hang; no test depends on a time. */
  private static final int TIME_LIMIT_MINUTES = 15;

  private final Path folder;
  private final List<String> launcher = new ArrayList<>();
  private final List<String> options = new ArrayList<>(List.of("-Xcheck:jni"));
  private final Map<String, String> environment = new HashMap<>();
  private Path javaHome = Path.of(System.getProperty("java.home"));
  private String classPath = TEST_CLASS_PATH;
  private boolean nativeAccess = true;

  private Jvm(Path folder) {
    this.folder = folder;
  }

  /** A JVM that works in {@code folder}, where its output and any crash log go too. */
  static Jvm in(Path folder) {
    return new Jvm(folder);
  }

  Jvm options(String... more) {
    options.addAll(List.of(more));
    return this;
  }

  Jvm environment(String name, Object value) {
    environment.put(name, value.toString());
    return this;
  }

  Jvm classPath(Object path) {
    classPath = path.toString();
    return this;
  }

  Jvm javaHome(Path home) {
    javaHome = home;
    return this;
  }

  Jvm withoutNativeAccess() {
    nativeAccess = false;
    return this;
  }

  /** Runs Java from a shell, after a command such as {@code ulimit}. */
  Jvm after(String shellCommand) {
    launcher.addAll(List.of("bash", "-c", shellCommand + " && exec \"$@\"", "bash"));
    return this;
  }

  /** Keeps a program of many busy threads from starving a guest that runs beside it. */
  Jvm atLowPriority() {
    launcher.addAll(List.of("nice", "-n", "19"));
    return this;
  }

  /** Runs Java in a QEMU guest; the arguments are those of tests/with-memory-limit. */
  Jvm inGuest(String arguments) {
    launcher.add(CHECKOUT.resolve("tests/with-memory-limit").toString());
    launcher.addAll(List.of(arguments.split(" ")));
    // The guest has one processor, which would mean no workers. Compiling there takes long.
    options("-Dtensorscope.threads=2", "-XX:TieredStopAtLevel=1");
    return environment("GUEST_TIMEOUT", TimeUnit.MINUTES.toSeconds(TIME_LIMIT_MINUTES - 1));
  }

  /**
   * Runs Java once with each line of options, until one fails. That saves booting a guest again.
   */
  Jvm onceWithEach(List<String> lines) {
    String quoted = "'" + String.join("' '", lines) + "'";
    String loop = "for it in " + quoted + "; do JDK_JAVA_OPTIONS=$it \"$@\" || exit; done";
    launcher.addAll(List.of("bash", "-c", loop, "bash"));
    return this;
  }

  /** Whether a JVM with these options starts at all, with none of our code in it. */
  boolean starts() throws InterruptedException {
    return start("-version").process.waitFor() == 0;
  }

  /** Runs a program to its end, asserts that the end was clean, and returns what it printed. */
  String run(Class<?> main, String... arguments) {
    return run(main.getName(), arguments);
  }

  String run(String main, String... arguments) {
    return start(main, arguments).awaitSuccess();
  }

  Running start(String main, String... arguments) {
    List<String> command = new ArrayList<>(launcher);
    command.add(javaHome.resolve("bin/java").toString());
    if (nativeAccess) {
      command.add("--enable-native-access=ALL-UNNAMED");
    }
    command.addAll(options);
    command.addAll(List.of("-cp", classPath, main));
    command.addAll(List.of(arguments));
    try {
      Path log = Files.createTempFile(folder, "output", ".log");
      ProcessBuilder builder = new ProcessBuilder(command).directory(folder.toFile());
      builder.redirectErrorStream(true).redirectOutput(log.toFile());
      builder.environment().putAll(environment);
      return new Running(builder.start(), log);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  record Running(Process process, Path log) {
    String awaitSuccess() {
      return awaitExit(0);
    }

    String awaitExit(int code) {
      try {
        boolean ended = process.waitFor(TIME_LIMIT_MINUTES, TimeUnit.MINUTES);
        String output = Files.readString(log).replace("\r\n", "\n");
        assertThat(ended).as("ended by itself, after printing:%n%s", output).isTrue();
        assertThat(process.exitValue())
            .as("exit code, after printing:%n%s", output)
            .isEqualTo(code);
        assertThat(output).doesNotContainPattern("(?im)^warning.*(JNI|native method)");
        return output;
      } catch (IOException | InterruptedException e) {
        throw new AssertionError(e);
      } finally {
        process.descendants().forEach(ProcessHandle::destroyForcibly);
        process.destroyForcibly();
      }
    }
  }
}
