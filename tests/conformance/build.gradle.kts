plugins {
  id("tensorscope.java")
  application
}

dependencies {
  implementation(project(":core"))
  implementation(project(":faults"))
}

application {
  mainClass = "io.tensorscope.conformance.Runner"
  // Three threads make large ops split unevenly, even on a machine with one core.
  applicationDefaultJvmArgs =
    listOf(
      "--enable-native-access=ALL-UNNAMED",
      "-Dtensorscope.threads=3",
      "-Xmx1g",
      "-XX:+UseSerialGC",
      "-XX:TieredStopAtLevel=1",
    )
}
