package tensorscope

import org.gradle.api.file.FileCollection
import org.gradle.process.CommandLineArgumentProvider

/** Files as arguments, found when the command runs. Relative paths keep its line short. */
class RelativePaths implements CommandLineArgumentProvider {
  private final File root
  private final FileCollection files

  RelativePaths(File root, FileCollection files) {
    this.root = root
    this.files = files
  }

  @Override
  Iterable<String> asArguments() {
    def root = root
    files.collect { root.relativePath(it) }
  }
}
