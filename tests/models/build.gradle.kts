// Real models beside ONNX Runtime. `./dev models` puts them in build/models and comes here.

plugins {
  id("tensorscope.java")
}

dependencies {
  testImplementation(project(":core"))
  testImplementation(project(":samples"))
}

tasks.named("test") { enabled = false }

tasks.register<Test>("modelTest") {
  description = "Runs the tests that need the models in build/models."
  val suite = sourceSets["test"]
  testClassesDirs = suite.output.classesDirs
  classpath = suite.runtimeClasspath
  systemProperty("tensorscope.test.models", rootProject.file("build/models").path)
  systemProperty("tensorscope.test.python", rootProject.file("build/python/bin/python").path)
  outputs.upToDateWhen { false }
  // The tests print what they measure.
  testLogging.showStandardStreams = true
}
