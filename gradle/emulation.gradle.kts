// Lets packaging/emulate run a module's tests on a JVM that Gradle cannot drive.

val launcher = configurations.create("consoleLauncher") { extendsFrom(configurations["testRuntimeClasspath"]) }

dependencies { launcher("org.junit.platform:junit-platform-console") }

tasks.register("testClassPath") {
  description = "Builds the tests and lists their class path, with JUnit's console launcher and without the library."
  val library = rootDir.resolve("java/core/build/libs")
  val sets = project.the<SourceSetContainer>()
  val entries = sets["test"].output + launcher
  val ownClasses: FileCollection = if (project.name == "core") files() else sets["main"].output
  val list = layout.buildDirectory.file("test-class-path.txt")
  inputs.files(entries, ownClasses)
  outputs.file(list)
  doLast {
    val kept = (entries + ownClasses).filter { it.exists() && !it.startsWith(library) }
    list.get().asFile.writeText(kept.joinToString("") { "$it\n" })
  }
}
