// Suites that start whole JVMs on the packaged jars.

plugins {
  id("tensorscope.kotlin")
}

val kotlinCompiler = configurations.create("kotlinCompiler")

dependencies {
  testImplementation(project(":kotlin"))
  testImplementation(project(":samples"))
  testImplementation(project(":faults"))
  // For the cookbook.
  testRuntimeOnly(libs.arrow.memory)
  testRuntimeOnly(libs.arrow.vector)
  testRuntimeOnly(libs.commons.csv)
  testRuntimeOnly(libs.slf4j.nop)
  kotlinCompiler(libs.kotlin.compiler)
}

tasks.withType<Test>().configureEach {
  systemProperty("tensorscope.test.root", rootDir.path)
}

tasks.test {
  useJUnitPlatform { excludeTags("guest", "long", "faults") }
  // The pages, and the sources that they may quote.
  inputs.files(fileTree(rootDir) { include("README.md", "docs/*.md", "java/*/src/**", "tests/jvm/src/newerJdk/**") })
  val compiler: FileCollection = kotlinCompiler
  jvmArgumentProviders.add { listOf("-Dtensorscope.test.kotlinc=${compiler.asPath}") }
}

tasks.register<Test>("tortureTest") {
  description = "Runs the tests with real kernel limits and injected faults; -Ptorture.short leaves out the long ones."
  testClassesDirs = sourceSets["test"].output.classesDirs
  classpath = sourceSets["test"].runtimeClasspath
  val isShort = providers.gradleProperty("torture.short").isPresent
  useJUnitPlatform { includeTags(if (isShort) "(guest | faults) & !long" else "guest | faults | long") }
  systemProperty("tensorscope.test.native.profile", providers.gradleProperty("native.profile").getOrElse("release"))
  // A guest has one processor.
  systemProperty("junit.jupiter.execution.parallel.enabled", true)
  doNotTrackState("the point is to run them")
}
