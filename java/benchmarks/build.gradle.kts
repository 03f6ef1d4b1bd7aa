// Our side of `./dev bench`. The peers' side, which also runs this one, is in src/main/python.

plugins {
  application
}

apply(from = rootProject.file("gradle/java.gradle.kts"))

dependencies {
  implementation(project(":core"))
  implementation(libs.jmh.core)
  annotationProcessor(libs.jmh.generator)
}

application.mainClass = "org.openjdk.jmh.Main"

// JMH's processor leaves some of JMH's own annotations unclaimed.
tasks.compileJava { options.compilerArgs.add("-Xlint:-processing") }
