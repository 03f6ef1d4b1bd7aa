// `format` rewrites the Java and Kotlin sources; `lint` checks them.

val libs = the<VersionCatalogsExtension>().named("libs")
val javaFormatter = configurations.create("javaFormatter")
val kotlinFormatter =
  configurations.create("kotlinFormatter") {
    attributes.attribute(Bundling.BUNDLING_ATTRIBUTE, objects.named(Bundling.SHADOWED))
  }

dependencies {
  javaFormatter(libs.findLibrary("google-java-format").get())
  kotlinFormatter(libs.findLibrary("ktlint").get())
}

fun sources(vararg patterns: String) = fileTree(rootDir) {
  include(*patterns)
  exclude("target", "rust", "**/build", "**/.gradle", "**/src/generated")
}

fun formatter(name: String, tool: Configuration, main: String, files: FileTree, configure: JavaExec.() -> Unit) =
  tasks.register<JavaExec>(name) {
    classpath = tool
    mainClass = main
    jvmArgs("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1")
    val root = rootDir
    argumentProviders.add { files.map { it.relativeTo(root).invariantSeparatorsPath } }
    configure()
  }

fun googleJavaFormat(name: String, vararg options: String) =
  formatter(name, javaFormatter, "com.google.googlejavaformat.java.Main", sources("**/*.java")) {
    val javacInternals = listOf("api", "code", "file", "parser", "tree", "util")
    jvmArgs(javacInternals.map { "--add-exports=jdk.compiler/com.sun.tools.javac.$it=ALL-UNNAMED" })
    args(*options)
  }

fun ktlint(name: String, vararg options: String) =
  formatter(name, kotlinFormatter, "com.pinterest.ktlint.Main", sources("**/*.kt", "**/*.kts")) {
    args("--relative", *options)
  }

val formatters = listOf(googleJavaFormat("formatJava", "--replace"), ktlint("formatKotlin", "--format"))
val checkers = listOf(googleJavaFormat("lintJava", "--dry-run", "--set-exit-if-changed"), ktlint("lintKotlin"))

tasks.register("format") {
  description = "Formats the Java and Kotlin sources."
  dependsOn(formatters)
}

tasks.register("lint") {
  description = "Checks the format of the Java and Kotlin sources."
  dependsOn(checkers)
}
