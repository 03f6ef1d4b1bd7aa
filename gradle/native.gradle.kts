// Builds the Rust library with Cargo and lays it out as the resources that NativeLoader reads.
// -Pnative.prebuilt=FOLDER packs the libraries in FOLDER/PLATFORM/ in its place, such as build/natives.

import java.security.MessageDigest
import java.util.HexFormat

/** Copies each library to its platform's resource folder, beside a file with its SHA-256 and size. */
abstract class NativeResources : DefaultTask() {
  /** Each platform's library. */
  @get:Input
  abstract val libraries: MapProperty<String, File>

  @get:InputFiles
  @get:PathSensitive(PathSensitivity.NAME_ONLY)
  val contents: Collection<File> get() = libraries.get().values

  @get:OutputDirectory
  abstract val resources: DirectoryProperty

  @TaskAction
  fun write() {
    resources.get().asFile.deleteRecursively()
    for ((platform, library) in libraries.get()) {
      val folder = resources.get().asFile.resolve("io/tensorscope/internal/native/$platform")
      val bytes = library.readBytes()
      val hash = HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(bytes))
      folder.mkdirs()
      folder.resolve(library.name).writeBytes(bytes)
      folder.resolve("checksum").writeText("$hash ${bytes.size}")
    }
  }
}

fun librariesIn(folder: File): Map<String, File> {
  val names = listOf("libtensorscope.so", "libtensorscope.dylib", "tensorscope.dll")
  val found = folder.listFiles().orEmpty().flatMap { names.map(it::resolve) }.filter { it.isFile }
  require(found.isNotEmpty()) { "-Pnative.prebuilt: $folder has no library such as linux-x86_64/libtensorscope.so" }
  return found.sorted().associateBy { it.parentFile.name }
}

/** This machine, by the names that `io.tensorscope.internal.Platform` uses. */
fun hostPlatform(): String {
  val processor =
    when (val arch = System.getProperty("os.arch").lowercase()) {
      "amd64" -> "x86_64"
      "arm64" -> "aarch64"
      else -> arch
    }
  val os = System.getProperty("os.name").lowercase()
  val system =
    when {
      os.startsWith("windows") -> "windows"
      os.startsWith("mac") -> "macos"
      File("/lib/ld-musl-$processor.so.1").exists() && "/ld-musl-" in File("/proc/self/maps").readText() -> "$os-musl"
      else -> os.replace(" ", "")
    }
  return "$system-$processor"
}

val profile = providers.gradleProperty("native.profile").getOrElse("release")
val cargoTarget = rootDir.resolve(providers.environmentVariable("CARGO_TARGET_DIR").getOrElse("target"))
val profileFolder = if (profile == "dev") "debug" else profile
val builtLibrary = cargoTarget.resolve(profileFolder).resolve(System.mapLibraryName("tensorscope"))
val prebuilt = providers.gradleProperty("native.prebuilt").orNull

val cargoBuild =
  tasks.register<Exec>("cargoBuild") {
    description = "Builds the native library; -Pnative.profile=dev picks Cargo's dev profile."
    workingDir = rootDir
    commandLine("cargo", "build", "--package=tensorscope-jni", "--profile=$profile", "--target-dir=$cargoTarget")
    inputs.files(fileTree(rootDir) { include("Cargo.*", ".cargo/**", "rust/**") })
    inputs.property("rustflags", providers.environmentVariable("RUSTFLAGS").orElse(""))
    outputs.file(builtLibrary)
  }

val nativeResources =
  tasks.register<NativeResources>("nativeResources") {
    if (prebuilt == null) {
      dependsOn(cargoBuild)
      libraries.put(hostPlatform(), builtLibrary)
    } else {
      libraries = librariesIn(rootDir.resolve(prebuilt))
    }
    resources = layout.buildDirectory.dir("native")
  }

// Not a source folder, so that the sources jar stays free of binaries.
tasks.named<ProcessResources>("processResources") { from(nativeResources) }

apply(from = rootProject.file("gradle/licences.gradle.kts"))
