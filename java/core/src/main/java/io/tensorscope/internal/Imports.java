package io.tensorscope.internal;

import static io.tensorscope.internal.Transfers.Direction.TO_TENSOR;

import io.tensorscope.DType;
import io.tensorscope.Tensor;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.function.Consumer;

/**
 * Makes tensors from Java's arrays and buffers. Where a shape is {@code optional}, an empty one
 * means a single axis.
 */
public final class Imports {
  private static final String OP = "of";

  private Imports() {}

  /** A copy of a primitive array. */
  public static Tensor array(Object values, long[] shape, boolean optional) {
    int length = Array.getLength(Arguments.present(OP, "values", values));
    DType dtype = Transfers.dtypeOf(values.getClass());
    long[] lengths = resolve(OP, shape, optional, length);
    if (CreationCalls.checkShape(OP, lengths) != length) {
      throw new IllegalArgumentException(
          OP + ": " + length + " values do not match the shape " + Arrays.toString(lengths));
    }
    return copied(OP, dtype, lengths, values);
  }

  /** The complex numbers whose parts alternate in an array of floats or doubles. */
  public static Tensor interleaved(Object parts, long[] shape, boolean optional) {
    String op = "ofInterleaved";
    int length = Array.getLength(Arguments.present(op, "parts", parts));
    long[] lengths = resolve(op, shape, optional, length / 2);
    if (length % 2 != 0 || CreationCalls.checkShape(op, lengths) != length / 2) {
      throw new IllegalArgumentException(
          op
              + ": "
              + length
              + " parts are not two for each element of "
              + Arrays.toString(lengths));
    }
    return copied(op, Transfers.pairsOf(parts.getClass()), lengths, parts);
  }

  /** A copy of little-endian bytes, all of which must be used. */
  public static Tensor bytes(byte[] bytes, DType dtype, long[] shape, boolean optional) {
    ByteBuffer buffer = ByteBuffer.wrap(Arguments.present(OP, "bytes", bytes));
    long[] lengths = cut(OP, buffer, dtype, shape, optional, true);
    return copied(OP, dtype, lengths, buffer.order(ByteOrder.LITTLE_ENDIAN));
  }

  /** A copy of the bytes at a buffer's position. */
  public static Tensor buffer(ByteBuffer buffer, DType dtype, long[] shape, boolean optional) {
    ByteBuffer rest = Arguments.present(OP, "buffer", buffer).slice().order(buffer.order());
    return copied(OP, dtype, cut(OP, rest, dtype, shape, optional, false), rest);
  }

  /** A tensor over the bytes at a direct buffer's position. */
  public static Tensor wrap(ByteBuffer buffer, DType dtype, long[] shape, boolean optional) {
    ByteBuffer rest = Arguments.present("wrap", "buffer", buffer).slice().order(buffer.order());
    String obstacle = obstacleToSharing(rest, Arguments.present("wrap", "dtype", dtype));
    if (obstacle != null) {
      throw new IllegalArgumentException("wrap: cannot share a buffer that " + obstacle);
    }
    long[] lengths = cut("wrap", rest, dtype, shape, optional, false);
    return DataCalls.wrap(rest.slice(), !rest.isReadOnly(), dtype, lengths);
  }

  /** The byte order comes first, since copying a mislabelled buffer would give garbage. */
  private static String obstacleToSharing(ByteBuffer buffer, DType dtype) {
    int width = dtype.itemSize();
    if (width > 1 && buffer.order() != ByteOrder.nativeOrder()) {
      return "says "
          + buffer.order()
          + ", which is not the native byte order\n  If it holds native data, as Arrow's and a"
          + " MemorySegment's do whatever they say, pass buffer.order(ByteOrder.nativeOrder()).\n"
          + "  If its bytes really are in that order, Tensor.of copies and swaps them.";
    } else if (!buffer.isDirect()) {
      return "is on the Java heap, where the collector moves it; Tensor.of copies any buffer";
    } else if (buffer.alignmentOffset(0, width) != 0) {
      return "does not start at a multiple of "
          + width
          + " bytes, as "
          + dtype
          + " must; Tensor.of copies any buffer";
    }
    return null;
  }

  /** A tensor from any value that can be one. */
  public static Tensor anything(Object value) {
    if (Arguments.present("asarray", "value", value) instanceof Tensor tensor) {
      DataCalls.checkRange("asarray", tensor, 0, 0);
      return tensor.slice();
    }
    return NestedImport.of("asarray", value);
  }

  /** A copy of nested arrays. */
  public static Tensor nested(Object[] nested) {
    return NestedImport.of(OP, Arguments.present(OP, "the array", nested));
  }

  /** As {@link #fit}, and cuts the buffer to the bytes that the shape takes. */
  private static long[] cut(
      String op, ByteBuffer buffer, DType dtype, long[] shape, boolean optional, boolean exact) {
    long[] lengths = fit(op, buffer.remaining(), dtype, shape, optional, exact);
    buffer.limit((int) CreationCalls.checkShape(op, lengths) * dtype.itemSize());
    return lengths;
  }

  /** Resolves a shape for so many bytes. Unless it must be {@code exact}, it may leave some. */
  static long[] fit(
      String op, long bytes, DType dtype, long[] shape, boolean optional, boolean exact) {
    int width = Arguments.present(op, "dtype", dtype).itemSize();
    long[] lengths = resolve(op, shape, optional, bytes / width);
    long size = CreationCalls.checkShape(op, lengths);
    boolean mustUseAll = exact || (optional && shape.length == 0);
    if (size > bytes / width || (mustUseAll && size * width != bytes)) {
      throw new IllegalArgumentException(
          op + ": " + bytes + " bytes do not match " + dtype + Arrays.toString(lengths));
    }
    return lengths;
  }

  /** Returns a copy, so that the shape that is checked is the shape that is filled. */
  private static long[] resolve(String op, long[] shape, boolean optional, long size) {
    boolean absent = Arguments.present(op, "shape", shape).length == 0 && optional;
    return absent ? new long[] {size} : shape.clone();
  }

  private static Tensor copied(String op, DType dtype, long[] lengths, Object source) {
    return filled(op, dtype, lengths, new Copy(op, source));
  }

  /** A new tensor holds leftovers, so nobody may see one that was not filled to the end. */
  public static Tensor filled(String op, DType dtype, long[] lengths, Consumer<Tensor> fill) {
    Tensor tensor = DataCalls.allocate(op, dtype, lengths);
    try {
      fill.accept(tensor);
      return tensor;
    } catch (RuntimeException | Error failure) {
      tensor.close();
      throw failure;
    }
  }

  /** Fills from a buffer or an array. Linking a lambda would slow a cold start. */
  private record Copy(String op, Object source) implements Consumer<Tensor> {
    @Override
    public void accept(Tensor tensor) {
      if (source instanceof ByteBuffer buffer) {
        Transfers.copy(op, TO_TENSOR, tensor, 0, buffer);
      } else {
        Transfers.writeBits(op, tensor, 0, source, (int) tensor.size());
      }
    }
  }
}
