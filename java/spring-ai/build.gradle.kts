// Its tests need real models, so they are in tests/text.

plugins {
  id("tensorscope.published")
}

description = "An embedding model and a reranker for Spring AI, configured from properties."
base.archivesName = "tensorscope-spring-ai"

dependencies {
  api(project(":core"))
  api(libs.spring.ai.model)
  implementation(libs.spring.boot.autoconfigure)
  // Only applications that retrieve documents have it, and only they can use a reranker.
  compileOnly(libs.spring.ai.rag)
  annotationProcessor(libs.spring.boot.processor)
}

// Spring binds properties by the names of parameters, and its processor leaves annotations unclaimed.
tasks.compileJava { options.compilerArgs.addAll(listOf("-parameters", "-Xlint:-processing")) }
tasks.jar { manifest.attributes("Automatic-Module-Name" to "io.tensorscope.springai") }
