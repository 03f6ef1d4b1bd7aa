package io.tensorscope.io;

import io.tensorscope.Tensor;
import io.tensorscope.internal.Arguments;
import io.tensorscope.internal.FileCalls;
import io.tensorscope.internal.Sources;
import io.tensorscope.internal.StreamReader;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * NumPy's {@code .npz} files: zip archives of named {@link Npy} arrays.
 *
 * <p>Entries may be stored or deflated, and of any size. As in NumPy, their names leave out the
 * {@code .npy}. Each map that is returned is new, and keeps the archive's order.
 *
 * @see io.tensorscope.io
 */
public final class Npz {
  private static final String READ = "Npz.read";

  private Npz() {}

  /** Copies every entry into a new tensor. */
  public static Map<String, Tensor> read(Path path) throws IOException {
    return Sources.needsStream(path)
        ? Sources.stream(path, Npz::read)
        : FileCalls.readNpz(READ, path, false, null);
  }

  /**
   * Copies one entry into a new tensor. The others may hold anything.
   *
   * @throws IllegalArgumentException if the archive has no such entry
   */
  public static Tensor read(Path path, String name) throws IOException {
    return FileCalls.readNpz(READ, path, false, Arguments.present(READ, "name", name)).get(name);
  }

  /** Reads every entry from a stream, without holding the archive in memory. */
  public static Map<String, Tensor> read(InputStream stream) throws IOException {
    return read(Sources.STREAM, stream);
  }

  private static Map<String, Tensor> read(String name, InputStream stream) throws IOException {
    return StreamReader.npz(READ, name, stream);
  }

  /**
   * Returns read-only tensors over the archive's own bytes, as {@link Npy#map} does and with the
   * same warning. The checksums of mapped entries are not verified.
   *
   * <p>Compressed or misaligned entries are copied instead. {@link #write} aligns every entry, and
   * NumPy does so only by chance.
   */
  public static Map<String, Tensor> map(Path path) throws IOException {
    return FileCalls.readNpz("Npz.map", path, true, null);
  }

  /** Returns the name of every entry, even of one that no tensor can hold, such as strings. */
  public static List<String> names(Path path) throws IOException {
    return FileCalls.npzNames("Npz.names", path);
  }

  /** Returns the dtype and shape of every entry, without loading any. Each must have a dtype. */
  public static Map<String, TensorInfo> list(Path path) throws IOException {
    return FileCalls.listNpz("Npz.list", path);
  }

  /**
   * Creates or replaces an archive, in the map's order, like {@code numpy.savez}.
   *
   * @throws IllegalArgumentException if a dtype is {@code BFLOAT16}
   */
  public static void write(Path path, Map<String, Tensor> tensors) throws IOException {
    write("Npz.write", path, tensors, false);
  }

  private static void write(String op, Path path, Map<String, Tensor> tensors, boolean compress)
      throws IOException {
    Entries entries = new Entries(op, tensors);
    FileCalls.writeNpz(op, path, entries.names(), entries.tensors(), compress);
  }

  /** Like {@link #write(Path, Map)}, but deflates, like {@code numpy.savez_compressed}. */
  public static void writeCompressed(Path path, Map<String, Tensor> tensors) throws IOException {
    write("Npz.writeCompressed", path, tensors, true);
  }
}
