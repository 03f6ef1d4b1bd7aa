package io.tensorscope.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.tensorscope.Tensor;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.net.URISyntaxException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/** Compiles and runs the code in README.md and docs/. {@link Snippet} gives the conventions. */
@Tag("compiler")
class DocsTest {
  @TempDir Path folder;

  @TestFactory
  Stream<DynamicTest> codeInTheDocsWorks() throws Exception {
    List<Snippet> snippets = new ArrayList<>();
    for (Path page : pages()) {
      snippets.addAll(Snippet.parse(page.toString(), Files.readString(Jvm.CHECKOUT.resolve(page))));
    }
    compileKotlin(snippets);
    return snippets.stream().map(s -> dynamicTest(s.page() + ":" + s.line(), () -> check(s)));
  }

  @TestFactory
  Stream<DynamicTest> onlyWhatIsTruePasses() throws Exception {
    String page =
        """
        <!-- given: float[] data = {1, 2}; -->
        ```java
        import java.math.BigDecimal;
        System.out.println(BigDecimal.valueOf(Tensor.of(data).astype(INT32).size() + 40));
        ```
        <!-- prints -->
        ```text
        42
        ```
        1. In a list:
           ```kotlin
           withTensorScope(limit = 1.MiB) { delay(1); Tensor.zeros(FLOAT32, 2) }
           ```
        ```java
        public class Whole { public static void main(String[] args) {} }
        ```
        <!-- from: LICENSE -->
        ```java
        Apache License
        ```
        ```java
        Tensor.noSuchMethod();
        ```
        ```kotlin
        error("thrown")
        ```
        ```java
        System.out.println(41);
        ```
        <!-- prints -->
        ```text
        42
        ```
        <!-- from: LICENSE -->
        ```java
        not in the file
        ```
        """;
    List<Snippet> snippets = Snippet.parse("sample.md", page);
    assertThat(snippets).hasSize(8);
    compileKotlin(snippets);
    return Stream.concat(
        snippets.stream().limit(4).map(s -> dynamicTest("passes " + s.line(), () -> check(s))),
        snippets.stream().skip(4).map(s -> dynamicTest("fails " + s.line(), () -> checkFails(s))));
  }

  private static List<Path> pages() throws IOException {
    PathMatcher isPage = FileSystems.getDefault().getPathMatcher("glob:{README.md,docs/*.md}");
    try (Stream<Path> paths = Files.walk(Jvm.CHECKOUT, 2)) {
      return paths.map(Jvm.CHECKOUT::relativize).filter(isPage::matches).sorted().toList();
    }
  }

  private void check(Snippet snippet) throws Exception {
    if (snippet.quotedFile() != null) {
      assertThat(Files.readString(Jvm.CHECKOUT.resolve(snippet.quotedFile())))
          .containsIgnoringWhitespaces(snippet.code());
      return;
    }
    Jvm jvm =
        Jvm.in(Files.createTempDirectory(folder, "run"))
            .classPath(classes() + File.pathSeparator + Jvm.TEST_CLASS_PATH)
            .options("-ea");
    if (snippet.code().contains("import org.apache.arrow")) {
      jvm.options("--add-opens=java.base/java.nio=ALL-UNNAMED");
    }
    String program = snippet.mainClass();
    if (snippet.code().contains("import java.lang.foreign")) {
      assumeTrue(Jvm.NEWER_JDK != null, "TENSORSCOPE_TEST_JDK names no newer JDK");
      jvm.javaHome(Path.of(Jvm.NEWER_JDK));
      program = write(snippet);
    } else if (snippet.isJava()) {
      compileJava(snippet);
    }
    assertThat(jvm.run(program)).containsIgnoringWhitespaces(snippet.prints());
  }

  private void checkFails(Snippet snippet) {
    assertThatExceptionOfType(AssertionError.class).isThrownBy(() -> check(snippet));
  }

  private void compileJava(Snippet snippet) throws Exception {
    String[] arguments = {"-encoding", "UTF-8", "-d", classes(), write(snippet)};
    ByteArrayOutputStream messages = new ByteArrayOutputStream();
    int status = ToolProvider.getSystemJavaCompiler().run(null, messages, messages, arguments);
    assertThat(status).as("%s", messages).isZero();
  }

  /** All at once, because the compiler takes seconds to start. */
  private void compileKotlin(List<Snippet> snippets) throws Exception {
    List<String> files = new ArrayList<>();
    for (Snippet snippet : snippets) {
      if (!snippet.isJava() && snippet.quotedFile() == null) {
        files.add(write(snippet));
      }
    }
    if (!files.isEmpty()) {
      KotlinCompiler.start(folder, classes(), files).awaitSuccess();
    }
  }

  private String write(Snippet snippet) throws IOException, URISyntaxException {
    Path file = Files.createDirectory(folder.resolve(snippet.packageName()));
    return Files.writeString(file.resolve(snippet.fileName()), snippet.source(exportedPackages()))
        .toString();
  }

  private String classes() {
    return folder.resolve("classes").toString();
  }

  private static List<String> exportedPackages() throws URISyntaxException {
    Path jar = Path.of(Tensor.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    return ModuleFinder.of(jar).find("io.tensorscope").orElseThrow().descriptor().exports().stream()
        .filter(export -> !export.isQualified())
        .map(ModuleDescriptor.Exports::source)
        .toList();
  }
}
