package io.tensorscope.tests;

import static io.tensorscope.tests.FirstResult.SUCCESS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tensorscope.Tensor;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

class LoadingTest {
  private static final String LIBRARY = System.mapLibraryName("tensorscope");
  private static final String SUCCESS_TWICE = SUCCESS + "\n" + SUCCESS + "\n";

  @TempDir Path folder;
  private Path cache;

  @BeforeEach
  void makeCacheFolder() throws IOException {
    cache = Files.createDirectory(folder.resolve("cache"));
  }

  @Test
  void twentyStartsSomeAtOnceLeaveOneCopy() throws IOException {
    for (int wave = 0; wave < 4; wave++) {
      List<Jvm.Running> running =
          Stream.generate(() -> jvm().start(FirstResult.class.getName())).limit(5).toList();
      running.forEach(jvm -> assertThat(jvm.awaitSuccess()).isEqualTo(SUCCESS_TWICE));
    }

    assertThat(filesIn(cache)).hasSize(1);
  }

  @Test
  @Tag("lifetime")
  void aSecondClassLoaderGetsOneReusableCopy() throws Exception {
    String jar = fatJar().toString();
    for (int start = 0; start < 2; start++) {
      assertThat(count(jvm().run(ClassLoaders.class, jar, "1"), SUCCESS)).isEqualTo(3);
    }

    assertThat(filesIn(cache)).hasSize(2);
  }

  @Test
  @EnabledOnOs(value = OS.LINUX, disabledReason = "it reads /proc")
  @DisabledIfSystemProperty(
      named = "tensorscope.test.emulated",
      matches = "true",
      disabledReason = "/proc describes the emulator")
  @Tag("lifetime")
  void fiftyReloadsLeaveThreadsAndMemoryFlat() throws Exception {
    Jvm jvm = jvm().options("-Xmx32m", "-XX:TieredStopAtLevel=1", "-Dtensorscope.threads=4");
    String output = jvm.run(ClassLoaders.class, fatJar().toString(), "50");

    assertThat(count(output, SUCCESS)).isEqualTo(101);
    // A leak would be three workers and 48 MiB of cached blocks for each reload.
    assertThat(growth(output, "Threads")).isLessThan(8);
    assertThat(growth(output, "RssAnon")).isLessThan(128 << 10);
    assertThat(filesIn(cache)).hasSizeLessThan(6);
  }

  @Test
  void itWorksInAFatJar() throws Exception {
    assertThat(jvm().classPath(fatJar()).run(FirstResult.class)).isEqualTo(SUCCESS_TWICE);
  }

  @Test
  void itWorksOnTheModulePath() throws Exception {
    Jvm jvm = onModulePath().options("--enable-native-access=io.tensorscope");

    assertThat(jvm.run(FirstResult.class)).isEqualTo(SUCCESS_TWICE);
  }

  @Test
  void aPlatformWithNoNativeIsNamedOnEveryCall() {
    String output = jvm().options("-Dos.arch=s390x").run(FirstResult.class);

    assertThat(count(output, "has none for \\w+-s390x")).isEqualTo(2);
    assertThat(output).contains("cargo build", "-Dtensorscope.native.path");
  }

  @Test
  void thePathPropertyTakesAFileOrItsFolder() throws Exception {
    Path file = ownCopyOfTheLibrary();

    for (Path setting : List.of(file, file.getParent())) {
      Jvm jvm = jvm().options("-Dos.arch=s390x", "-Dtensorscope.native.path=" + setting);
      assertThat(jvm.run(FirstResult.class)).isEqualTo(SUCCESS_TWICE);
    }
    assertThat(filesIn(cache)).isEmpty();
  }

  @Test
  void thePathPropertyServesTwoClassLoaders() throws Exception {
    Jvm jvm = jvm().options("-Dtensorscope.native.path=" + ownCopyOfTheLibrary());

    assertThat(count(jvm.run(ClassLoaders.class, fatJar().toString(), "1"), SUCCESS)).isEqualTo(3);
  }

  @Test
  void aBadPathIsExplainedUntilItIsPutRight() throws IOException {
    Path chosen = Files.createDirectory(folder.resolve("chosen"));
    Jvm jvm = jvm().options("-Dtensorscope.native.path=missing");
    String output = jvm.run(FirstResult.class, chosen.toString());

    assertThat(count(output, "native.path names .*missing, which does not exist")).isEqualTo(2);
    assertThat(output).endsWith(SUCCESS + "\n");
    assertThat(filesIn(chosen)).hasSize(1);
  }

  @Test
  void aFileThatIsNoLibraryIsExplained() throws IOException {
    Path file = Files.writeString(folder.resolve(LIBRARY), "not a library");

    assertThat(jvm().options("-Dtensorscope.native.path=" + file).run(FirstResult.class))
        .contains("-Dtensorscope.native.path names a file that does not load", file.toString());
  }

  @Test
  @DisabledOnOs(value = OS.WINDOWS, disabledReason = "it never uses the temp folder")
  void anUnusableTempFolderIsPassedOver() throws IOException {
    Path notAFolder = Files.createFile(folder.resolve("file"));

    assertThat(jvm().options("-Djava.io.tmpdir=" + notAFolder).run(FirstResult.class))
        .endsWith(SUCCESS_TWICE);
    assertThat(filesIn(cache)).hasSize(1);
  }

  @Test
  @Tag("guest")
  void noexecFoldersAreListedOnEveryCallUntilOneAllowsExecution() {
    String output =
        jvm()
            .inGuest("512")
            .after("for d in cache /var/tmp; do mount -t tmpfs -o noexec none $d; done")
            .options("-Duser.home=" + cache)
            .run(FirstResult.class, "/scratch");

    for (String tried : List.of(cache.toString(), cache + "/.cache", "/var/tmp")) {
      assertThat(count(output, Pattern.quote(tried) + ": .*noexec")).as(output).isEqualTo(2);
    }
    assertThat(output).contains("Set -Dtensorscope.native.path").endsWith(SUCCESS + "\n");
  }

  /** A pod with a read-only root and a user other than root, whose /var/tmp is a volume. */
  @Test
  @Tag("guest")
  void aVolumeThatIsOpenToAllIsTheLastResort() throws Exception {
    String script =
        """
        set -e
        mkdir /scratch/plain /scratch/home /scratch/empty-dir
        chmod 0777 /scratch/plain /scratch/empty-dir
        chown 54321 /scratch/home
        mount --bind /scratch/empty-dir /var/tmp
        cp "$JAR" /scratch/app.jar
        chmod a+r /scratch/app.jar
        cd /scratch
        start() {
          JAVA_TOOL_OPTIONS="-Djava.io.tmpdir=$1 -Duser.home=$2" \\
            setpriv --reuid 54321 --regid 54321 --clear-groups "${java[@]}" 2>/dev/null | uniq
          echo unpacked in $(find /scratch -name 'tensorscope-*' -prune -print -exec rm -r {} +)
        }
        java=("$@")
        unset XDG_CACHE_HOME
        start /scratch/plain /
        chmod 2777 /var/tmp
        start /var/tmp /
        start /var/tmp /scratch/home
        exit
        true\
        """;
    Jvm pod = Jvm.in(folder).inGuest("512").after("JAR='" + fatJar() + "'\n" + script);

    assertThat(pod.classPath("/scratch/app.jar").run(FirstResult.class).lines())
        .containsExactly(
            SUCCESS,
            "unpacked in /scratch/empty-dir/tensorscope-54321",
            SUCCESS,
            "unpacked in /scratch/empty-dir/tensorscope-54321",
            SUCCESS,
            "unpacked in /scratch/home/.cache/tensorscope-54321");
  }

  @Test
  void theNativeAccessFlagSilencesANewJvm() {
    assertThat(jvm().javaHome(jdk24OrNewer()).run(FirstResult.class)).isEqualTo(SUCCESS_TWICE);
  }

  @Test
  void whenNativeAccessIsDeniedTheErrorNamesTheFlag() throws Exception {
    String deny = "--illegal-native-access=deny";
    Jvm onClassPath = jvm().withoutNativeAccess().javaHome(jdk24OrNewer()).options(deny);
    Jvm asModule = onModulePath().javaHome(jdk24OrNewer()).options(deny);

    assertThat(onClassPath.run(FirstResult.class)).contains("--enable-native-access=ALL-UNNAMED");
    assertThat(asModule.run(FirstResult.class)).contains("--enable-native-access=io.tensorscope");
  }

  private Jvm jvm() {
    return Jvm.in(folder)
        .options("-Djava.io.tmpdir=" + cache)
        .environment("XDG_CACHE_HOME", cache)
        .environment("LOCALAPPDATA", cache);
  }

  private Jvm onModulePath() throws URISyntaxException {
    return jvm()
        .withoutNativeAccess()
        .classPath(sourceOf(FirstResult.class))
        .options("--module-path=" + sourceOf(Tensor.class), "--add-modules=io.tensorscope");
  }

  /** The library and a program in one jar, without the module descriptor, as shading leaves it. */
  private Path fatJar() throws IOException, URISyntaxException {
    Path jar = Files.copy(sourceOf(Tensor.class), folder.resolve("fat app.jar"));
    String program = FirstResult.class.getName().replace('.', '/') + ".class";
    try (FileSystem zip = FileSystems.newFileSystem(jar)) {
      Files.delete(zip.getPath("module-info.class"));
      Files.createDirectories(zip.getPath(program).getParent());
      Files.copy(sourceOf(FirstResult.class).resolve(program), zip.getPath(program));
    }
    return jar;
  }

  private Path ownCopyOfTheLibrary() throws IOException {
    Path own = Files.createDirectory(folder.resolve("own"));
    jvm().options("-Dtensorscope.native.path=" + own).run(FirstResult.class);
    return Files.move(filesIn(own).get(0), own.resolve(LIBRARY));
  }

  static Path jdk24OrNewer() {
    String home =
        Runtime.version().feature() >= 24 ? System.getProperty("java.home") : Jvm.NEWER_JDK;
    assumeTrue(home != null, "set TENSORSCOPE_TEST_JDK to the home of a JDK, 24 or newer");
    return Path.of(home);
  }

  private static Path sourceOf(Class<?> type) throws URISyntaxException {
    return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI());
  }

  private static List<Path> filesIn(Path root) throws IOException {
    try (Stream<Path> paths = Files.walk(root)) {
      return paths.filter(Files::isRegularFile).toList();
    }
  }

  private static long count(String output, String regex) {
    return Pattern.compile(regex).matcher(output).results().count();
  }

  /** Compares the lowest of the first and last ten readings, as unloading lags the collector. */
  private static long growth(String output, String field) {
    List<Long> readings =
        Pattern.compile(field + ":\\s+(\\d+)")
            .matcher(output)
            .results()
            .map(match -> Long.parseLong(match.group(1)))
            .toList();
    return Collections.min(readings.subList(readings.size() - 10, readings.size()))
        - Collections.min(readings.subList(0, 10));
  }
}
