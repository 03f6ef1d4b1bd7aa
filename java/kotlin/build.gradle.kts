import org.jetbrains.kotlin.gradle.dsl.KotlinVersion

plugins {
  id("tensorscope.kotlin")
  id("tensorscope.published")
  alias(libs.plugins.dokka)
}

description = "Operators, indexing and coroutine-aware scopes for TensorScope."
base.archivesName = "tensorscope-kotlin"

dependencies {
  api(project(":core"))
  api(libs.coroutines)
  // This module uses the core's internal package, which may change in any release.
  constraints { api("${project.group}:tensorscope") { version { strictly(project.version.toString()) } } }
}

kotlin {
  val baseline = libs.versions.kotlin.baseline
  explicitApi()
  coreLibrariesVersion = baseline.get()
  compilerOptions {
    languageVersion = KotlinVersion.fromVersion(baseline.get().substringBeforeLast('.'))
    apiVersion = languageVersion
    freeCompilerArgs.add("-Xjdk-release=17")
  }
}

// javac sees only module-info.java, and must be shown the package that it exports.
tasks.compileJava {
  val kotlinClasses = tasks.compileKotlin.flatMap { it.destinationDirectory }
  options.compilerArgumentProviders.add { listOf("--patch-module", "io.tensorscope.kotlin=${kotlinClasses.get()}") }
}

// There is no Java to document, so the Javadoc jar holds the KDoc.
tasks.javadoc { enabled = false }
tasks.named<Jar>("javadocJar") { from(tasks.dokkaGeneratePublicationHtml) }

dokka {
  moduleName = base.archivesName
  dokkaPublications.html { offlineMode = true }
  dokkaGeneratorIsolation = ProcessIsolation { jvmArgs.addAll("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1") }
}
