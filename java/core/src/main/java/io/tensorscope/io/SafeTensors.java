package io.tensorscope.io;

import io.tensorscope.Tensor;
import io.tensorscope.internal.Arguments;
import io.tensorscope.internal.FileCalls;
import io.tensorscope.internal.Sources;
import io.tensorscope.internal.StreamReader;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Hugging Face's safetensors files, which hold named tensors of every dtype.
 *
 * <p>Wherever a path is read, one that ends in {@code .json} is the index of a sharded checkpoint,
 * such as {@code model.safetensors.index.json}, and its shards are read as if they were one file.
 * Each map that is returned is new, and keeps the order of the header or the index.
 *
 * @see io.tensorscope.io
 */
public final class SafeTensors {
  private static final String READ = "SafeTensors.read";
  private static final String WRITE = "SafeTensors.write";

  private SafeTensors() {}

  /** Copies every entry into a new tensor. */
  public static Map<String, Tensor> read(Path path) throws IOException {
    return Sources.needsStream(path)
        ? Sources.stream(path, SafeTensors::read)
        : FileCalls.readSafeTensors(READ, path, false, null);
  }

  /**
   * Copies one entry into a new tensor. The others may have dtypes that no tensor has.
   *
   * @throws IllegalArgumentException if the file has no such entry
   */
  public static Tensor read(Path path, String name) throws IOException {
    Arguments.present(READ, "name", name);
    return FileCalls.readSafeTensors(READ, path, false, name).get(name);
  }

  /** Reads every entry of one file from a stream, and leaves the stream just after them. */
  public static Map<String, Tensor> read(InputStream stream) throws IOException {
    return read(Sources.STREAM, stream);
  }

  private static Map<String, Tensor> read(String name, InputStream stream) throws IOException {
    return StreamReader.safeTensors(READ, name, stream);
  }

  /**
   * Returns read-only tensors over the file's own bytes, as {@link Npy#map} does and with the same
   * warning. Misaligned entries, which early writers produced, are copied instead.
   */
  public static Map<String, Tensor> map(Path path) throws IOException {
    return FileCalls.readSafeTensors("SafeTensors.map", path, true, null);
  }

  /** Returns the name of every entry, even of one that no tensor can hold, such as 8-bit floats. */
  public static List<String> names(Path path) throws IOException {
    return FileCalls.safeTensorsNames("SafeTensors.names", path);
  }

  /** Returns the dtype and shape of every entry, without loading any. Each must have a dtype. */
  public static Map<String, TensorInfo> list(Path path) throws IOException {
    return FileCalls.listSafeTensors("SafeTensors.list", path);
  }

  /**
   * Returns the metadata of a file or an index, which may be empty. A value that is not a string,
   * such as an index's {@code total_size}, is given as JSON.
   */
  public static Map<String, String> metadata(Path path) throws IOException {
    return FileCalls.safeTensorsMetadata("SafeTensors.metadata", path);
  }

  /** Creates or replaces a file, in the map's order, with every entry aligned for mapping. */
  public static void write(Path path, Map<String, Tensor> tensors) throws IOException {
    write(path, tensors, Map.of());
  }

  /** Like {@link #write(Path, Map)}, with metadata such as {@code Map.of("format", "pt")}. */
  public static void write(Path path, Map<String, Tensor> tensors, Map<String, String> metadata)
      throws IOException {
    Entries entries = new Entries(WRITE, tensors);
    List<String> texts = new ArrayList<>();
    for (Map.Entry<String, String> pair :
        Arguments.present(WRITE, "metadata", metadata).entrySet()) {
      texts.add(pair.getKey());
      texts.add(pair.getValue());
    }
    FileCalls.writeSafeTensors(WRITE, path, entries.names(), entries.tensors(), texts);
  }
}
