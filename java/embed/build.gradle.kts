import org.jetbrains.kotlin.gradle.dsl.JvmTarget

plugins {
  application
  alias(libs.plugins.kotlin)
}

apply(from = rootProject.file("gradle/java.gradle.kts"))

dependencies {
  implementation(project(":kotlin"))
}

kotlin.compilerOptions {
  allWarningsAsErrors = true
  jvmTarget = JvmTarget.JVM_17
}

application {
  mainClass = "io.tensorscope.samples.EmbedKt"
  applicationDefaultJvmArgs = listOf("--enable-native-access=ALL-UNNAMED")
}
