package io.tensorscope.tests;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Compiles Kotlin files against the library, as a user's build would. */
final class KotlinCompiler {
  private KotlinCompiler() {}

  static Jvm.Running start(Path folder, String destination, List<String> files) {
    List<String> arguments = new ArrayList<>(files);
    arguments.addAll(List.of("-no-stdlib", "-no-reflect", "-nowarn", "-jvm-target", "17"));
    arguments.addAll(List.of("-cp", Jvm.TEST_CLASS_PATH, "-d", destination));
    return Jvm.in(folder)
        .classPath(System.getProperty("tensorscope.test.kotlinc"))
        .options("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")
        .start("org.jetbrains.kotlin.cli.jvm.K2JVMCompiler", arguments.toArray(String[]::new));
  }
}
