// Builds the Rust library with Cargo and lays it out as the resources that NativeLoader reads.

import java.security.MessageDigest
import java.util.HexFormat

/** Copies a library to its platform's resource folder, beside a file with its SHA-256 and size. */
abstract class NativeResources : DefaultTask() {
  @get:InputFile
  @get:PathSensitive(PathSensitivity.NAME_ONLY)
  abstract val library: RegularFileProperty

  @get:Input
  abstract val platform: Property<String>

  @get:OutputDirectory
  abstract val resources: DirectoryProperty

  @TaskAction
  fun write() {
    val source = library.get().asFile
    val folder = resources.get().asFile.resolve("io/tensorscope/internal/native/${platform.get()}")
    val bytes = source.readBytes()
    val hash = HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(bytes))
    folder.mkdirs()
    folder.resolve(source.name).writeBytes(bytes)
    folder.resolve("checksum").writeText("$hash ${bytes.size}")
  }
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
val builtLibrary = cargoTarget.resolve(
  if (profile ==
    "dev"
  ) {
    "debug"
  } else {
    profile
  },
).resolve(System.mapLibraryName("tensorscope"))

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
    dependsOn(cargoBuild)
    library = builtLibrary
    platform = hostPlatform()
    resources = layout.buildDirectory.dir("native")
  }

// Not a source folder, so that the sources jar stays free of binaries.
tasks.named<ProcessResources>("processResources") { from(nativeResources) }
