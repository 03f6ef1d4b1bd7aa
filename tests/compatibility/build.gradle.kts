// Programs for earlier releases. Each folder in releases/ has them as that release compiled them, with
// what they printed and stored then. `./dev record` makes one, through -Pagainst=FOLDER_OF_JARS.

plugins {
  id("tensorscope.kotlin")
}

val against = providers.gradleProperty("against").orNull

dependencies {
  if (against == null) {
    listOf(":kotlin", ":spark").forEach { implementation(project(it)) }
  } else {
    implementation(fileTree(against))
    implementation(libs.coroutines)
  }
}

// The programs use what has been deprecated since, and Spark's annotations are not among the dependencies.
kotlin.compilerOptions.suppressWarnings = true
kotlin.compilerOptions.allWarningsAsErrors = false
tasks.withType<JavaCompile>().configureEach { options.compilerArgs.add("-Xlint:-deprecation,-classfile") }

tasks.processResources {
  from(rootProject.file("java/core/src/test/resources/io/tensorscope/onnx/affine.onnx")) {
    into("io/tensorscope/programs")
  }
}

tasks.register<JavaExec>("runPrograms") {
  description = "Runs the programs, and has them store their files in the folder that --args names."
  classpath = sourceSets.main.get().runtimeClasspath
  mainClass = "io.tensorscope.programs.Programs"
}

tasks.test { inputs.dir("releases") }
