// Real tokenizers and models, the adapters and the server. `./dev text` fills build/text and comes here.

plugins {
  id("tensorscope.java")
}

dependencies {
  listOf(":langchain4j", ":spring-ai", ":server").forEach { testImplementation(project(it)) }
  testImplementation(variantOf(libs.langchain4j.core) { classifier("tests") })
  listOf(libs.awaitility, libs.spring.ai.rag, libs.spring.boot.test, libs.spring.boot.web).forEach {
    testImplementation(it)
  }
}

tasks.named("test") { enabled = false }
tasks.withType<JavaCompile>().configureEach { options.compilerArgs.add("-Xlint:-classfile") }

tasks.register<Test>("textTest") {
  description = "Runs the tests that need the files in build/text; -Ptext.few leaves out the long ones."
  val suite = sourceSets["test"]
  testClassesDirs = suite.output.classesDirs
  classpath = suite.runtimeClasspath
  if (providers.gradleProperty("text.few").isPresent) useJUnitPlatform { excludeTags("long") }
  systemProperty("tensorscope.test.root", rootDir.path)
  outputs.upToDateWhen { false }
  // The tests print what they measure.
  testLogging.showStandardStreams = true
}
