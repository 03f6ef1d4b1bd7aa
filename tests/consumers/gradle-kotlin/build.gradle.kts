plugins {
  kotlin("jvm") version "2.3.21"
  application
}

repositories {
  exclusiveContent {
    forRepository { maven(providers.gradleProperty("tensorscope.repository").get()) }
    filter { includeGroup("io.tensorscope") }
  }
  mavenCentral()
}

dependencies {
  implementation("io.tensorscope:tensorscope-kotlin:${providers.gradleProperty("tensorscope.version").get()}")
}

application {
  mainClass = "MainKt"
  applicationDefaultJvmArgs = listOf("--enable-native-access=ALL-UNNAMED")
}
