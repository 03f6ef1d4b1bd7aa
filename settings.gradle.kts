pluginManagement {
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
  "samples" to "java/samples",
  "embed" to "java/embed",
  "benchmarks" to "java/benchmarks",
  "api" to "tests/api",
  "faults" to "tests/faults",
  "tests" to "tests/jvm",
  "conformance" to "tests/conformance",
  "models" to "tests/models",
).forEach { (name, folder) ->
  include(name)
  project(":$name").projectDir = file(folder)
}
