// Orders faults from the native library. Only a build with debug assertions takes such orders.

plugins {
  id("tensorscope.java")
  `java-library`
}

dependencies {
  api(project(":core"))
}
