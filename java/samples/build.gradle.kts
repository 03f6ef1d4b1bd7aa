plugins {
  id("tensorscope.java")
  application
}

dependencies {
  implementation(project(":core"))
  implementation(libs.metadata.extractor)
}

application {
  mainClass = "io.tensorscope.samples.Search"
  applicationDefaultJvmArgs = listOf("--enable-native-access=ALL-UNNAMED")
}
