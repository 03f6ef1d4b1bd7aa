plugins {
  id("tensorscope.java")
  application
}

dependencies {
  implementation(project(":spring-ai"))
  implementation(libs.spring.boot.web)
}

tasks.named<JavaExec>("run") { workingDir = rootDir }

application {
  mainClass = "io.tensorscope.samples.server.EmbeddingServer"
  applicationDefaultJvmArgs = listOf("--enable-native-access=ALL-UNNAMED")
}
