package io.tensorscope.tests;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A {@code java} or {@code kotlin} block of a Markdown page.
 *
 * <p>A block is the body of a program: statements, with the library and the usual JDK packages
 * imported, and imports of its own allowed. One that declares {@code main} is taken whole. A
 * comment just before a block, which readers do not see, changes that:
 *
 * <ul>
 *   <li>{@code <!-- given: CODE -->}: the code runs first;
 *   <li>{@code <!-- from: PATH -->}: the block is not run, but must be found in that file;
 *   <li>{@code <!-- prints -->}: this block, of any language, is output of the last snippet.
 * </ul>
 *
 * @param line where the block starts in its page
 * @param quotedFile null unless the block quotes a file
 * @param prints empty unless the page shows output
 */
record Snippet(
    String page, int line, String language, String code, String quotedFile, String prints) {
  private static final Pattern COMMENT_OR_BLOCK =
      Pattern.compile(
          "<!--\\s*(?<kind>given:|from:|prints)(?<note>.*?)-->"
              + "|^ *```(?<language>\\w*)[^\\n]*\\n(?<code>.*?)^ *```",
          Pattern.MULTILINE | Pattern.DOTALL);
  private static final Pattern JAVA_CLASS = Pattern.compile("\\bclass (\\w+)");
  private static final List<String> JDK_PACKAGES =
      List.of(
          "java.io", "java.nio", "java.nio.file", "java.time", "java.util", "java.util.concurrent");

  static List<Snippet> parse(String page, String markdown) {
    List<Snippet> snippets = new ArrayList<>();
    String kind = "";
    String note = "";
    for (Matcher match = COMMENT_OR_BLOCK.matcher(markdown); match.find(); ) {
      if (match.group("kind") != null) {
        kind = match.group("kind");
        note = match.group("note").strip();
        continue;
      }
      String language = match.group("language");
      String code = match.group("code");
      if (kind.equals("prints")) {
        snippets.add(snippets.remove(snippets.size() - 1).printing(code));
      } else if (language.equals("java") || language.equals("kotlin")) {
        int line = (int) markdown.substring(0, match.start()).lines().count() + 1;
        String given = kind.equals("given:") ? note + "\n" : "";
        String quotedFile = kind.equals("from:") ? note : null;
        snippets.add(new Snippet(page, line, language, given + code, quotedFile, ""));
      }
      kind = "";
    }
    return snippets;
  }

  private Snippet printing(String output) {
    return new Snippet(page, line, language, code, quotedFile, output);
  }

  boolean isJava() {
    return language.equals("java");
  }

  /** Names the page and the line, so that a compiler's message leads back to them. */
  String packageName() {
    return page.replaceAll("\\W", "_") + "_line" + line;
  }

  String fileName() {
    return isJava() ? javaClassName() + ".java" : "Main.kt";
  }

  String mainClass() {
    return packageName() + "." + (isJava() ? javaClassName() : "MainKt");
  }

  /** The whole source file, which imports everything in {@code libraryPackages}. */
  String source(List<String> libraryPackages) {
    Stream<String> languageImports =
        isJava()
            ? Stream.of("static io.tensorscope.DType.*")
            : Stream.of(
                "io.tensorscope.DType.*", "io.tensorscope.kotlin.*", "kotlinx.coroutines.*");
    Stream<String> packageImports =
        Stream.concat(JDK_PACKAGES.stream(), libraryPackages.stream()).map(name -> name + ".*");
    String imports =
        Stream.concat(
                Stream.concat(packageImports, languageImports).map(name -> "import " + name + ";"),
                code.lines().filter(Snippet::isImport))
            .collect(Collectors.joining("\n"));
    String body = code.lines().filter(text -> !isImport(text)).collect(Collectors.joining("\n"));
    return "package %s;\n%s\n%s\n".formatted(packageName(), imports, program(body));
  }

  private String program(String body) {
    if (declaresMain()) {
      return body;
    }
    return isJava()
        ? "class Main { public static void main(String[] args) throws Exception {\n" + body + "\n}}"
        : "fun main(): Unit = runBlocking {\n" + body + "\nUnit }";
  }

  private String javaClassName() {
    Matcher declaration = JAVA_CLASS.matcher(code);
    return declaresMain() && declaration.find() ? declaration.group(1) : "Main";
  }

  private boolean declaresMain() {
    return code.contains(isJava() ? "void main(" : "fun main(");
  }

  private static boolean isImport(String line) {
    return line.strip().startsWith("import ");
  }
}
