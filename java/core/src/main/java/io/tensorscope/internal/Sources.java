package io.tensorscope.internal;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;

/** Lets {@code read} take the paths that native code cannot seek in. */
public final class Sources {
  /** How errors name a caller's stream. */
  public static final String STREAM = "the stream";

  private Sources() {}

  /** Reads from a stream, which errors call {@code name}. */
  public interface Reader<T> {
    /** Reads what the stream holds. */
    T read(String name, InputStream stream) throws IOException;
  }

  /** Whether a path is a pipe, or belongs to another file system such as a jar's. */
  public static boolean needsStream(Path path) {
    if (path == null) {
      return false;
    }
    return !path.getFileSystem().equals(FileSystems.getDefault())
        || (!Files.isRegularFile(path) && !Files.isDirectory(path) && Files.exists(path));
  }

  /** Reads a path as a stream. */
  public static <T> T stream(Path path, Reader<T> reader) throws IOException {
    try (InputStream stream = Files.newInputStream(path)) {
      return reader.read(path.toString(), stream);
    }
  }
}
