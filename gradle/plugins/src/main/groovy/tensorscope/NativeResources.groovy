package tensorscope

import org.gradle.api.DefaultTask
import org.gradle.api.file.DirectoryProperty
import org.gradle.api.provider.MapProperty
import org.gradle.api.tasks.Input
import org.gradle.api.tasks.InputFiles
import org.gradle.api.tasks.OutputDirectory
import org.gradle.api.tasks.PathSensitive
import org.gradle.api.tasks.PathSensitivity
import org.gradle.api.tasks.TaskAction

/** Copies each library to its platform's resource folder, beside a file with its SHA-256 and size. */
abstract class NativeResources extends DefaultTask {
  static final String FOLDER = 'io/tensorscope/internal/native'

  /** Each platform's library. */
  @Input
  abstract MapProperty<String, File> getLibraries()

  @InputFiles
  @PathSensitive(PathSensitivity.NAME_ONLY)
  Collection<File> getContents() { libraries.get().values() }

  @OutputDirectory
  abstract DirectoryProperty getResources()

  @TaskAction
  void write() {
    def root = resources.get().asFile
    root.deleteDir()
    libraries.get().each { platform, library ->
      def folder = new File(root, "$FOLDER/$platform")
      def bytes = library.bytes
      folder.mkdirs()
      new File(folder, library.name).bytes = bytes
      new File(folder, 'checksum').text = "${bytes.sha256()} $bytes.length"
    }
  }
}
