// Puts the licences of the crates inside the native library in the jar.

import groovy.json.JsonSlurper
import java.io.ByteArrayOutputStream

/** Writes each crate that is linked into the library on some system, and each distinct licence text. */
abstract class CrateLicences : DefaultTask() {
  private data class Crate(val name: String, val licence: String, val texts: List<String>)

  @get:Internal
  abstract val workspace: DirectoryProperty

  @get:OutputFile
  abstract val notice: RegularFileProperty

  @get:Inject
  abstract val processes: ExecOperations

  @TaskAction
  fun write() {
    val packages = linkedPackages(metadata()).filter { it["source"] != null }
    val crates = packages.map { crate(it, packages) }.sortedBy { it.name }
    // The jar has the Apache licence's text already.
    val textless = crates.filter { it.texts.isEmpty() && "Apache-2.0" !in it.licence.split(" OR ", "/") }
    check(textless.isEmpty()) { "These crates come without the text of their licence: $textless" }

    notice.get().asFile.printWriter().use { out ->
      out.print("TensorScope's native library contains Rust's standard library (MIT OR Apache-2.0) and these crates.\n")
      out.print("The Apache License 2.0 is also in META-INF/LICENSE.\n\n")
      crates.forEach { out.print("  ${it.name}: ${it.licence}\n") }
      for ((text, names) in crates.flatMap { crate ->
        crate.texts.map { it to crate.name }
      }.groupBy({ it.first }, { it.second })) {
        out.print("\n${"=".repeat(80)}\n${names.distinct().joinToString("\n")}\n\n$text\n")
      }
    }
  }

  private fun metadata(): Map<*, *> {
    val systems = listOf("unknown-linux-gnu", "unknown-linux-musl", "apple-darwin", "pc-windows-msvc")
    val targets = systems.flatMap { listOf("x86_64-$it", "aarch64-$it") } + "x86_64-pc-windows-gnu"
    val json = ByteArrayOutputStream()
    processes.exec {
      workingDir = workspace.get().asFile
      commandLine(
        listOf("cargo", "metadata", "--quiet", "--format-version=1") + targets.map {
          "--filter-platform=$it"
        },
      )
      standardOutput = json
    }
    return JsonSlurper().parse(json.toByteArray(), "UTF-8") as Map<*, *>
  }

  /** Leaves out what only tests, build scripts and macros use. */
  private fun linkedPackages(metadata: Map<*, *>): Collection<Map<*, *>> {
    val packages = metadata.objects("packages").associateBy { it["id"] }
    val nodes = (metadata["resolve"] as Map<*, *>).objects("nodes").associateBy { it["id"] }
    val linked = mutableMapOf<Any?, Map<*, *>>()

    fun visit(id: Any?) {
      val found = packages.getValue(id)
      val isMacro = found.objects("targets").any { "proc-macro" in it["kind"] as List<*> }
      if (isMacro || linked.put(id, found) != null) return
      for (dependency in nodes.getValue(id).objects("deps")) {
        if (dependency.objects("dep_kinds").any { it["kind"] == null }) visit(dependency["pkg"])
      }
    }
    visit(packages.values.single { it["name"] == "tensorscope-jni" }["id"])
    return linked.values
  }

  /** Of the crates from one repository, only the main one may have the text of their licence. */
  private fun crate(found: Map<*, *>, all: List<Map<*, *>>): Crate {
    val kin = all.filter { other ->
      listOf("repository", "license").all { found[it] != null && other[it] == found[it] }
    }
    val texts = texts(found).ifEmpty { kin.flatMap(::texts).distinct() }
    return Crate("${found["name"]} ${found["version"]}", found["license"] as String? ?: "see below", texts)
  }

  private fun texts(found: Map<*, *>): List<String> {
    val legal = Regex("(?i)(licen[cs]e|copying|copyright|notice|unlicense).*")
    val files = File(found["manifest_path"] as String).parentFile.listFiles()!!.filter { legal.matches(it.name) }
    return files.flatMap { it.walk().filter(File::isFile) }.sorted().map { it.readText().replace("\r", "").trim() }
  }

  private fun Map<*, *>.objects(key: String) = (this[key] as List<*>).map { it as Map<*, *> }
}

val crateLicences =
  tasks.register<CrateLicences>("crateLicences") {
    workspace = rootDir
    inputs.files(fileTree(rootDir) { include("Cargo.*", "rust/*/Cargo.toml") })
    // A name of its own, so that it collides with nothing in a fat jar.
    notice = layout.buildDirectory.file("licences/LICENSES-tensorscope-native.txt")
  }

tasks.named<Jar>("jar") { from(crateLicences) { into("META-INF") } }
