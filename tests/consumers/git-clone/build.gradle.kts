plugins {
  application
}

repositories { mavenLocal() }

dependencies {
  implementation("io.tensorscope:tensorscope:${providers.gradleProperty("tensorscope.version").get()}")
}

application {
  mainClass = "consumer.Main"
  applicationDefaultJvmArgs = listOf("--enable-native-access=ALL-UNNAMED")
}
