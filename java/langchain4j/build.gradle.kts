// Its tests need real models, so they are in tests/text.

plugins {
  id("tensorscope.published")
}

description = "Embedding and scoring models, a token counter and an off-heap embedding store for LangChain4j."
base.archivesName = "tensorscope-langchain4j"

dependencies {
  api(project(":core"))
  api(libs.langchain4j.core)
}

tasks.jar { manifest.attributes("Automatic-Module-Name" to "io.tensorscope.langchain4j") }
