// What every JVM module shares: compiler settings, style checks and the way tests run.

apply(plugin = "java")
apply(plugin = "checkstyle")

val libs = the<VersionCatalogsExtension>().named("libs")

fun library(name: String) = libs.findLibrary(name).get()

dependencies {
  "testImplementation"(platform(library("junit-bom")))
  "testImplementation"(library("junit-jupiter"))
  "testImplementation"(library("assertj"))
  "testRuntimeOnly"(library("junit-launcher"))
}

tasks.withType<JavaCompile>().configureEach {
  options.release = 17
  options.encoding = "UTF-8"
  // A scope does its work by being open, so its variable is often unused, which "try" reports.
  options.compilerArgs.addAll(listOf("-Xlint:all,-try", "-Werror"))
}

configure<CheckstyleExtension> {
  toolVersion = libs.findVersion("checkstyle").get().requiredVersion
  configDirectory = rootProject.layout.projectDirectory.dir("gradle/checkstyle")
  maxWarnings = 0
}

tasks.withType<Checkstyle>().configureEach {
  exclude("module-info.java")
  // No rule needs types, so checking style need not wait for the native library.
  classpath = files()
  reports.html.required = false
}

tasks.register("lint") {
  description = "Checks the style of the Java sources."
  dependsOn(tasks.withType<Checkstyle>())
}

tasks.register<Test>("newerJdkTest") {
  description = "Runs the tests of memory and lifetime on the JDK in TENSORSCOPE_TEST_JDK, if that is set."
  val jdk = providers.environmentVariable("TENSORSCOPE_TEST_JDK").orNull
  val tests = project.the<SourceSetContainer>()["test"]
  enabled = jdk != null
  if (jdk != null) executable = "$jdk/bin/java"
  testClassesDirs = tests.output.classesDirs
  classpath = tests.runtimeClasspath
  failOnNoDiscoveredTests = false
  useJUnitPlatform { includeTags("lifetime & !long") }
}

tasks.withType<Test>().configureEach {
  useJUnitPlatform()
  maxHeapSize = "1g"
  jvmArgs("--enable-native-access=ALL-UNNAMED")
  systemProperty("jqwik.database", temporaryDir.resolve("jqwik-database").path)
  systemProperty("jqwik.reporting.onlyfailures", true)
  outputs.doNotCacheIf("results depend on the processor and the kernel") { true }
  testLogging {
    events("failed", "skipped")
    exceptionFormat = org.gradle.api.tasks.testing.logging.TestExceptionFormat.FULL
  }

  // -Xcheck:jni only prints most of its findings, and below System.out, so read the JVM's own log.
  val vmLogs = temporaryDir.resolve("vm-logs")
  jvmArgs("-Xcheck:jni", "-XX:+UnlockDiagnosticVMOptions", "-XX:+LogVMOutput", "-XX:LogFile=$vmLogs/%p.log")
  doFirst {
    vmLogs.deleteRecursively()
    vmLogs.mkdirs()
  }
  doLast {
    val jniWarning = Regex("^warning.*(JNI|native method|handler)", RegexOption.IGNORE_CASE)
    for (log in vmLogs.listFiles()!!) {
      val warning = log.readLines().find(jniWarning::containsMatchIn)
      if (warning != null) throw GradleException("-Xcheck:jni reported \"$warning\"; see $log")
    }
  }
}

apply(from = rootProject.file("gradle/emulation.gradle.kts"))
