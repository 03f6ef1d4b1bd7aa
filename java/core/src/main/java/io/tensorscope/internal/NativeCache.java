package io.tensorscope.internal;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;

/**
 * Copies of a library on disk, named by its hash and shared by all of a user's processes.
 *
 * <p>A copy gets its name only once it is complete and flushed, and nobody else can write to it, so
 * a later start trusts it without reading it. Processes that start at once need no lock.
 */
final class NativeCache {
  private static final int HASH_DIGITS_IN_NAME = 32;
  private static final long KEEP_OTHER_VERSIONS_MILLIS = 7L * 24 * 60 * 60 * 1000;

  private final PrivateFolder folder;
  private final NativeLibrary library;
  private final String prefix;

  NativeCache(PrivateFolder folder, NativeLibrary library) {
    this.folder = folder;
    this.library = library;
    this.prefix = library.hash().substring(0, HASH_DIGITS_IN_NAME) + "-";
  }

  /** Returns the copy with this number, which is written first if it is missing or suspect. */
  Path copy(int number) throws IOException {
    Path copy = folder.path().resolve(prefix + number + "-" + NativeLibrary.fileName());
    if (!isSound(copy)) {
      write(copy);
      deleteOldFiles();
    }
    return copy;
  }

  private boolean isSound(Path copy) throws IOException {
    return copy.toFile().length() == library.size() && folder.isPrivateFile(copy);
  }

  private void write(Path copy) throws IOException {
    Path partial = folder.newFile();
    try {
      // Asked of the empty file, so that a noexec folder costs each start next to nothing.
      if (!Platform.isWindows() && !Files.isExecutable(partial)) {
        throw new IOException("its file system does not allow execution (noexec)");
      }
      fill(partial);
      try {
        Files.move(partial, copy, StandardCopyOption.ATOMIC_MOVE);
      } catch (IOException e) {
        // Windows will not replace a copy that a quicker process has written and loaded.
        if (!isSound(copy)) {
          throw e;
        }
      }
    } finally {
      Files.deleteIfExists(partial);
    }
  }

  private void fill(Path file) throws IOException {
    // Not a channel, which would fail on a thread whose interrupt flag is set.
    try (InputStream in = library.open();
        FileOutputStream out = new FileOutputStream(file.toFile())) {
      long size = in.transferTo(out);
      if (size != library.size()) {
        throw new IOException(
            library.location()
                + " has "
                + size
                + " bytes, not "
                + library.size()
                + "; did a build tool filter it as text?");
      }
      out.getFD().sync();
    }
  }

  /** Other versions and the leavings of killed processes. One still wanted is unpacked again. */
  private void deleteOldFiles() {
    File[] files = folder.path().toFile().listFiles();
    if (files == null) {
      return;
    }
    long cutoff = System.currentTimeMillis() - KEEP_OTHER_VERSIONS_MILLIS;
    for (File file : files) {
      long written = file.lastModified();
      if (!file.getName().startsWith(prefix) && written > 0 && written < cutoff) {
        file.delete();
      }
    }
  }
}
