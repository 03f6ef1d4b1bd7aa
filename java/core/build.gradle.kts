plugins {
  `java-library`
}

description = "Tensors for the JVM with a Rust core, scoped lifetimes and a real memory budget."
base.archivesName = "tensorscope"

// Written from the Rust tables by `./dev generate`.
val generatedJava = file("src/generated/java")
sourceSets.main { java.srcDir(generatedJava) }

apply(from = rootProject.file("gradle/java.gradle.kts"))
apply(from = rootProject.file("gradle/native.gradle.kts"))
apply(from = rootProject.file("gradle/publishing.gradle.kts"))

dependencies {
  testImplementation(libs.jqwik)
}

tasks.named<Checkstyle>("checkstyleMain") { setSource("src/main/java") }
tasks.named("lint") { dependsOn(tasks.javadoc) }

// Linking the first invokedynamic concatenation would add tens of milliseconds to a cold start.
tasks.compileJava { options.compilerArgs.add("-XDstringConcat=inline") }
