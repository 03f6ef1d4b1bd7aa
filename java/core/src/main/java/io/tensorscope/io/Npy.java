package io.tensorscope.io;

import io.tensorscope.DType;
import io.tensorscope.Shape;
import io.tensorscope.Tensor;
import io.tensorscope.internal.Arguments;
import io.tensorscope.internal.FileCalls;
import io.tensorscope.internal.Sources;
import io.tensorscope.internal.StreamReader;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;

/**
 * NumPy's {@code .npy} files, which hold one array each.
 *
 * <p>All versions of the format are read, in either byte order. An array in Fortran order becomes a
 * column-major tensor with the same values. The format has no {@code BFLOAT16}, and pickled objects
 * are never loaded.
 *
 * @see io.tensorscope.io
 */
public final class Npy {
  private static final String READ = "Npy.read";
  private static final String CREATE = "Npy.create";

  private Npy() {}

  /** Copies a file's array into a new tensor, like {@code numpy.load}. */
  public static Tensor read(Path path) throws IOException {
    return Sources.needsStream(path)
        ? Sources.stream(path, Npy::read)
        : FileCalls.readNpy(READ, path, false);
  }

  /** Reads the next array of a stream, and leaves the stream just after it. */
  public static Tensor read(InputStream stream) throws IOException {
    return read(Sources.STREAM, stream);
  }

  private static Tensor read(String name, InputStream stream) throws IOException {
    return StreamReader.npy(READ, name, stream);
  }

  /**
   * Returns a read-only tensor over a file's own bytes, at a cost that does not depend on its size.
   * Big-endian or misaligned elements are copied instead.
   *
   * <p>Truncating the file while the tensor or a view of it is open can crash the process.
   * Replacing it, as {@link #write} does, is safe.
   */
  public static Tensor map(Path path) throws IOException {
    return FileCalls.readNpy("Npy.map", path, true);
  }

  /** Returns the dtype and shape of a file's array, without loading it. */
  public static TensorInfo describe(Path path) throws IOException {
    return FileCalls.describeNpy("Npy.describe", path);
  }

  /**
   * Creates or replaces a file, with the bytes that {@code numpy.save} would write. The path is
   * used as it is: no extension is added.
   *
   * @throws IllegalArgumentException if the dtype is {@code BFLOAT16}
   */
  public static void write(Path path, Tensor tensor) throws IOException {
    FileCalls.writeNpy("Npy.write", path, tensor);
  }

  /**
   * Creates or replaces a file of zeros, and returns a tensor whose writes go to that file. The
   * elements are not charged, so a result larger than memory can be filled a slice at a time.
   *
   * <p>The disk space is reserved first, so a full disk fails here and not at a later write. The
   * warning of {@link #map} applies.
   *
   * @throws IllegalArgumentException if the dtype is {@code BFLOAT16}
   */
  public static Tensor create(Path path, DType dtype, long... shape) throws IOException {
    return FileCalls.createNpy(CREATE, path, dtype, shape);
  }

  /** Like {@link #create(Path, DType, long...)}, for Kotlin, which does not widen {@code Int}. */
  public static Tensor create(Path path, DType dtype, int first, int... rest) throws IOException {
    return create(path, dtype, Shape.of(first, rest));
  }

  /** Like {@link #create(Path, DType, long...)}. */
  public static Tensor create(Path path, DType dtype, Shape shape) throws IOException {
    return create(path, dtype, Arguments.present(CREATE, "shape", shape).toArray());
  }
}
