plugins {
  id("tensorscope.native")
}

description = "Tensors for the JVM with a Rust core, scoped lifetimes and a real memory budget."
base.archivesName = "tensorscope"

// Written from the Rust tables by `./dev generate`.
val generatedJava = file("src/generated/java")
sourceSets.main { java.srcDir(generatedJava) }

dependencies {
  testImplementation(libs.jqwik)
}

tasks.named<Checkstyle>("checkstyleMain") { setSource("src/main/java") }

// Linking the first invokedynamic concatenation would add tens of milliseconds to a cold start.
tasks.compileJava { options.compilerArgs.add("-XDstringConcat=inline") }
