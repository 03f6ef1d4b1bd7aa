// The conventions that the modules share. They are in Groovy, since kotlin-dsl is not on Maven Central.

plugins {
  `groovy-gradle-plugin`
}

dependencies {
  implementation(libs.kotlin.gradle.plugin)
}
