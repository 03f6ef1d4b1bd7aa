// Orders faults from the native library. Only a build with debug assertions takes such orders.

plugins {
  `java-library`
}

apply(from = rootProject.file("gradle/java.gradle.kts"))

dependencies {
  api(project(":core"))
}
