pluginManagement {
  includeBuild("gradle/plugins")
  repositories { mavenCentral() }
}

dependencyResolutionManagement {
  repositoriesMode = RepositoriesMode.FAIL_ON_PROJECT_REPOS
  repositories { mavenCentral() }
}

rootProject.name = "tensorscope"

mapOf(
  "core" to "java/core",
  "kotlin" to "java/kotlin",
  "spark" to "java/spark",
  "langchain4j" to "java/langchain4j",
  "spring-ai" to "java/spring-ai",
  "samples" to "java/samples",
  "embed" to "java/embed",
  "server" to "java/server",
  "benchmarks" to "java/benchmarks",
  "api" to "tests/api",
  "compatibility" to "tests/compatibility",
  "faults" to "tests/faults",
  "tests" to "tests/jvm",
  "conformance" to "tests/conformance",
  "models" to "tests/models",
  "text" to "tests/text",
).forEach { (name, folder) ->
  include(name)
  project(":$name").projectDir = file(folder)
}
