// `apiCheck` compares the published jars' public API with the files in dumps/; `apiDump` adds to those.
//
// The dump is our own because binary-compatibility-validator's holds only erased signatures: it would pass a changed
// type argument, checked exception or Kotlin parameter name, all of which break users' source.

plugins {
  id("tensorscope.kotlin")
}

val published = configurations.create("published") { isTransitive = false }

// Reflection loads the types in every signature, even a private one.
val referenced = configurations.create("referenced") { isTransitive = false }
val frameworks = configurations.create("frameworks")

dependencies {
  implementation(libs.kotlin.reflect)
  runtimeOnly(libs.coroutines)
  listOf(":core", ":kotlin", ":spark", ":langchain4j", ":spring-ai").forEach { published(project(it)) }
  referenced(libs.bundles.spark3.api)
  listOf(libs.langchain4j.core, libs.spring.ai.rag, libs.spring.boot.autoconfigure).forEach { frameworks(it) }
}

fun apiTask(name: String, purpose: String) = tasks.register<JavaExec>(name) {
  description = purpose
  classpath(sourceSets.main.get().runtimeClasspath, published, referenced, frameworks)
  mainClass = "io.tensorscope.api.MainKt"
  jvmArgs("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1")
  args(name, file("dumps"))
  val jars: FileCollection = published
  argumentProviders.add { jars.map { it.path } }
}

apiTask("apiCheck", "Fails if the public API differs from its committed dumps.")
apiTask("apiDump", "Adds new public API to the dumps.")
