package tensorscope

import groovy.json.JsonSlurper
import javax.inject.Inject
import org.gradle.api.DefaultTask
import org.gradle.api.GradleException
import org.gradle.api.file.DirectoryProperty
import org.gradle.api.file.RegularFileProperty
import org.gradle.api.tasks.Internal
import org.gradle.api.tasks.OutputFile
import org.gradle.api.tasks.TaskAction
import org.gradle.process.ExecOperations

/** Writes each crate that is linked into the library on some system, and each distinct licence text. */
abstract class CrateLicences extends DefaultTask {
  @Internal
  abstract DirectoryProperty getWorkspace()

  @OutputFile
  abstract RegularFileProperty getNotice()

  @Inject
  abstract ExecOperations getProcesses()

  @TaskAction
  void write() {
    def packages = linkedPackages(metadata()).findAll { it.source != null }
    def crates = packages.collect { crate(it, packages) }.sort { it.name }
    // The jar has the Apache licence's text already.
    def textless = crates.findAll { !it.texts && !('Apache-2.0' in it.licence.split(' OR |/')) }
    if (textless) throw new GradleException("These crates come without the text of their licence: $textless")

    notice.get().asFile.withWriter('UTF-8') { out ->
      out << "TensorScope's native library contains Rust's standard library (MIT OR Apache-2.0) and these crates.\n"
      out << 'The Apache License 2.0 is also in META-INF/LICENSE.\n\n'
      crates.each { out << "  $it.name: $it.licence\n" }
      for (text in crates.collectMany { it.texts }.unique()) {
        out << "\n${'=' * 80}\n${crates.findAll { text in it.texts }*.name.join('\n')}\n\n$text\n"
      }
    }
  }

  Map metadata() {
    def systems = ['unknown-linux-gnu', 'unknown-linux-musl', 'apple-darwin', 'pc-windows-msvc']
    def targets = systems.collectMany { ["x86_64-$it", "aarch64-$it"] } + 'x86_64-pc-windows-gnu'
    def json = new ByteArrayOutputStream()
    def folder = workspace.get().asFile
    processes.exec { cargo ->
      cargo.workingDir = folder
      cargo.commandLine(['cargo', 'metadata', '--quiet', '--format-version=1'] + targets.collect { "--filter-platform=$it" })
      cargo.standardOutput = json
    }
    new JsonSlurper().parse(json.toByteArray(), 'UTF-8') as Map
  }

  /** Leaves out what only tests, build scripts and macros use. */
  static Collection<Map> linkedPackages(Map metadata) {
    def packages = metadata.packages.collectEntries { [it.id, it] }
    def nodes = metadata.resolve.nodes.collectEntries { [it.id, it] }
    def linked = [:]
    def pending = [packages.values().find { it.name == 'tensorscope-jni' }]
    while (pending) {
      def found = pending.pop()
      def isMacro = found.targets.any { 'proc-macro' in it.kind }
      if (!isMacro && linked.put(found.id, found) == null) {
        pending += nodes[found.id].deps.findAll { it.dep_kinds.any { it.kind == null } }.collect { packages[it.pkg] }
      }
    }
    linked.values()
  }

  /** Of the crates from one repository, only the main one may have the text of their licence. */
  static Map crate(Map found, Collection<Map> all) {
    def kin = all.findAll { other -> ['repository', 'license'].every { found[it] != null && other[it] == found[it] } }
    def texts = texts(found) ?: kin.collectMany { texts(it) }.unique()
    [name: "$found.name $found.version".toString(), licence: found.license ?: 'see below', texts: texts]
  }

  static List<String> texts(Map found) {
    def legal = ~/(?i)(licen[cs]e|copying|copyright|notice|unlicense).*/
    def entries = new File(found.manifest_path).parentFile.listFiles().findAll { it.name ==~ legal }
    def files = entries.collectMany { it.file ? [it] : it.listFiles().toList() }
    files.sort().collect { it.getText('UTF-8').replace('\r', '').trim() }
  }
}
