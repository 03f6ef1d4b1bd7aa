plugins {
  id("tensorscope.kotlin")
  application
}

dependencies {
  implementation(project(":kotlin"))
}

application {
  mainClass = "io.tensorscope.samples.EmbedKt"
  applicationDefaultJvmArgs = listOf("--enable-native-access=ALL-UNNAMED")
}
