import java.time.Duration

plugins {
  id("tensorscope.published")
}

description = "A scope for each Spark task, a model for each executor, and tensors that travel between them."
base.archivesName = "tensorscope-spark"

val sample = sourceSets.create("sample")
val spark = configurations.create("spark")
configurations.named("sampleImplementation") { extendsFrom(spark) }
configurations.testImplementation { extendsFrom(spark) }

dependencies {
  api(project(":core"))
  // This module uses the core's internal package, which may change in any release.
  constraints { api("${project.group}:tensorscope") { version { strictly(project.version.toString()) } } }
  // The oldest Spark that is supported, without the hundred jars that compiling does not need.
  libs.bundles.spark3.api.get().forEach { compileOnly(it.copy()) { isTransitive = false } }

  spark(if (providers.gradleProperty("spark3").isPresent) libs.spark3.core else libs.spark4.core)
  "sampleImplementation"(project)
  testImplementation(sample.output)
  testImplementation(project(":samples"))
}

tasks.jar { manifest.attributes("Automatic-Module-Name" to "io.tensorscope.spark") }

// Spark's jars name others in their manifests, and annotations that are not among its dependencies.
tasks.withType<JavaCompile>().configureEach { options.compilerArgs.add("-Xlint:-path,-classfile") }

/** Sets up a driver as spark-submit would, and keeps it and its executors on loopback. */
fun JavaForkOptions.driveSpark() {
  val opened = listOf("java.lang", "java.lang.invoke", "java.nio", "java.util", "sun.nio.ch", "sun.security.action")
  jvmArgs(opened.map { "--add-opens=java.base/$it=ALL-UNNAMED" })
  jvmArgs("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1")
  systemProperty("spark.ui.enabled", false)
  environment("SPARK_LOCAL_IP", "127.0.0.1")
  environment("SPARK_LOCAL_HOSTNAME", "127.0.0.1")
}

tasks.register<JavaExec>("sparkSample") {
  description = "Runs the search over a partitioned corpus, in Spark's local mode."
  classpath = sample.runtimeClasspath
  mainClass = "io.tensorscope.samples.SparkSearch"
  driveSpark()
  jvmArgs("--enable-native-access=ALL-UNNAMED")
  systemProperty("spark.master", "local[*]")
}

// Every test here needs Spark, which the tasks that all modules have should not download.
for (name in listOf("test", "newerJdkTest")) {
  tasks.named<Test>(name) {
    enabled = false
    testClassesDirs = files()
    classpath = files()
  }
}

val sparkHome = layout.buildDirectory.dir("spark-home").get()

val installSpark =
  tasks.register<Sync>("installSpark") {
    description = "Lays out Spark's jars as its workers expect them."
    from(spark)
    into(sparkHome.dir("jars"))
  }

val jobJar =
  tasks.register<Jar>("jobJar") {
    archiveBaseName = "job"
    destinationDirectory = temporaryDir
    from(sample.output, sourceSets.test.map { it.output })
  }

tasks.register<Test>("sparkTest") {
  description = "Runs the tests, some on executor processes; -Pspark3 picks Spark 3 instead of 4."
  testClassesDirs = sourceSets.test.get().output.classesDirs
  classpath = sourceSets.test.get().runtimeClasspath
  val jars = files(jobJar, tasks.jar, configurations.runtimeClasspath)
  inputs.files(jars, installSpark)
  jvmArgumentProviders.add { listOf("-Dtensorscope.test.jars=${jars.asPath}") }

  driveSpark()
  // The default, Zstandard, has native code that -Xcheck:jni finds fault with.
  systemProperty("spark.shuffle.mapStatus.compression.codec", "lz4")
  environment("SPARK_HOME", sparkHome)
  // The launcher insists on one, but uses it only in a checkout of Spark.
  environment("SPARK_SCALA_VERSION", "any")
  val models = rootProject.file("java/core/src/test/resources/io/tensorscope/onnx")
  systemProperty("tensorscope.test.model", models.resolve("affine.onnx"))
  // A cluster that cannot start its executors would wait for ever.
  timeout = Duration.ofMinutes(20)
  val executorLogs = sparkHome.dir("work").asFile
  doFirst { executorLogs.deleteRecursively() }
}
