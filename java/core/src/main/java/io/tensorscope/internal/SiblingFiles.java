package io.tensorscope.internal;

import io.tensorscope.io.TensorFormatException;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;

/** Opens the files in a model's folder one after another, on a file system such as a jar's. */
final class SiblingFiles implements Closeable {
  private final Path model;
  private InputStream open = InputStream.nullInputStream();

  SiblingFiles(Path model) {
    this.model = model;
  }

  /** Closes the last file, and opens one whose name the model states. */
  InputStream open(String name) throws IOException {
    close();
    Path folder = model.toAbsolutePath().getParent().toRealPath();
    try {
      Path file = folder.resolve(name).toRealPath();
      if (file.startsWith(folder)) {
        open = Files.newInputStream(file);
        return open;
      }
    } catch (InvalidPathException noSuchName) {
      // It names no file in the folder either.
    }
    throw new TensorFormatException(
        "%s: its data, \"%.100s\", is outside the model's folder".formatted(model, name));
  }

  @Override
  public void close() throws IOException {
    open.close();
  }
}
