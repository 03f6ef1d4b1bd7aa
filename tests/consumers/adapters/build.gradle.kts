plugins {
  application
}

val tensorscope = providers.gradleProperty("tensorscope.version").get()
val platform = providers.gradleProperty("tensorscope.platform").get()

repositories {
  exclusiveContent {
    forRepository { maven(providers.gradleProperty("tensorscope.repository").get()) }
    filter { includeGroup("io.tensorscope") }
  }
  mavenCentral()
}

dependencies {
  implementation("io.tensorscope:tensorscope-langchain4j:$tensorscope")
  implementation("io.tensorscope:tensorscope-spring-ai:$tensorscope")
}

configurations.runtimeClasspath {
  resolutionStrategy.dependencySubstitution {
    substitute(module("io.tensorscope:tensorscope"))
      .using(module("io.tensorscope:tensorscope:$tensorscope"))
      .withClassifier(platform)
  }
}

application {
  mainClass = "consumer.Main"
  applicationDefaultJvmArgs = listOf("--enable-native-access=ALL-UNNAMED")
}
