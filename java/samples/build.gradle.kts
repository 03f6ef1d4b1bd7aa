plugins {
  application
}

apply(from = rootProject.file("gradle/java.gradle.kts"))

dependencies {
  implementation(project(":core"))
  implementation(libs.metadata.extractor)
}

application {
  mainClass = "io.tensorscope.samples.Search"
  applicationDefaultJvmArgs = listOf("--enable-native-access=ALL-UNNAMED")
}
