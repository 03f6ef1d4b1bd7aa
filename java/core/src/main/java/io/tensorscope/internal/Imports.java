package io.tensorscope.internal;

import static io.tensorscope.internal.Transfers.Direction.TO_TENSOR;

import io.tensorscope.DType;
import io.tensorscope.Tensor;
import java.lang.invoke.MethodType;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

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
    return filled(OP, dtype, lengths, values);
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
    return filled(op, Transfers.pairsOf(parts.getClass()), lengths, parts);
  }

  /** A copy of little-endian bytes, all of which must be used. */
  public static Tensor bytes(byte[] bytes, DType dtype, long[] shape, boolean optional) {
    ByteBuffer buffer = ByteBuffer.wrap(Arguments.present(OP, "bytes", bytes));
    long[] lengths = fit(OP, buffer, dtype, shape, optional, true);
    return filled(OP, dtype, lengths, buffer.order(ByteOrder.LITTLE_ENDIAN));
  }

  /** A copy of the bytes at a buffer's position. */
  public static Tensor buffer(ByteBuffer buffer, DType dtype, long[] shape, boolean optional) {
    ByteBuffer rest = Arguments.present(OP, "buffer", buffer).slice().order(buffer.order());
    return filled(OP, dtype, fit(OP, rest, dtype, shape, optional, false), rest);
  }

  /** A tensor over the bytes at a direct buffer's position. */
  public static Tensor wrap(ByteBuffer buffer, DType dtype, long[] shape, boolean optional) {
    ByteBuffer rest = Arguments.present("wrap", "buffer", buffer).slice().order(buffer.order());
    String obstacle = obstacleToSharing(rest, Arguments.present("wrap", "dtype", dtype));
    if (obstacle != null) {
      throw new IllegalArgumentException(
          "wrap: cannot share a buffer that " + obstacle + "; Tensor.of copies any buffer");
    }
    long[] lengths = fit("wrap", rest, dtype, shape, optional, false);
    return DataCalls.wrap(rest.slice(), !rest.isReadOnly(), dtype, lengths);
  }

  private static String obstacleToSharing(ByteBuffer buffer, DType dtype) {
    int width = dtype.itemSize();
    if (!buffer.isDirect()) {
      return "is on the Java heap, where the collector moves it";
    } else if (width > 1 && buffer.order() != ByteOrder.nativeOrder()) {
      return "is " + buffer.order() + " and not in the native byte order";
    } else if (buffer.alignmentOffset(0, width) != 0) {
      return "does not start at a multiple of " + width + " bytes, as " + dtype + " must";
    }
    return null;
  }

  /** A tensor from any value that can be one. */
  public static Tensor anything(Object value) {
    Class<?> type = Arguments.present("asarray", "value", value).getClass();
    if (value instanceof Tensor tensor) {
      DataCalls.checkRange("asarray", tensor, 0, 0);
      return tensor.slice();
    } else if (value instanceof Object[] nested) {
      return nested("asarray", nested);
    } else if (Transfers.dtypeOf(type) != null) {
      return filled("asarray", Transfers.dtypeOf(type), new long[] {Array.getLength(value)}, value);
    }
    Class<?> primitive = MethodType.methodType(type).unwrap().returnType();
    DType dtype = Transfers.dtypeOf(primitive.arrayType());
    if (dtype == null) {
      throw new IllegalArgumentException(
          "asarray: a " + type.getSimpleName() + " is not a number, a boolean or an array of them");
    }
    Object single = Array.newInstance(primitive, 1);
    Array.set(single, 0, value);
    return filled("asarray", dtype, new long[0], single);
  }

  /** A copy of nested arrays. */
  public static Tensor nested(String op, Object[] nested) {
    Arguments.present(op, "the array", nested);
    int rank = 1;
    Class<?> rowClass = nested.getClass();
    for (; rowClass.getComponentType().isArray(); rowClass = rowClass.getComponentType()) {
      rank++;
    }
    DType dtype = Transfers.dtypeOf(rowClass);
    if (dtype == null) {
      throw new IllegalArgumentException(
          op
              + ": a "
              + nested.getClass().getSimpleName()
              + " is not a nested array of numbers or booleans, such as a float[][]");
    }
    long[] lengths = new long[rank];
    Object first = nested;
    for (int axis = 0; axis < rank && first != null; axis++) {
      lengths[axis] = Array.getLength(first);
      first = first instanceof Object[] rows && rows.length > 0 ? rows[0] : null;
    }
    return filled(op, dtype, lengths, nested);
  }

  /**
   * Resolves a shape for the bytes of {@code buffer}, and cuts the buffer to the bytes it takes.
   */
  private static long[] fit(
      String op, ByteBuffer buffer, DType dtype, long[] shape, boolean optional, boolean exact) {
    int bytes = buffer.remaining();
    int width = Arguments.present(op, "dtype", dtype).itemSize();
    long[] lengths = resolve(op, shape, optional, bytes / width);
    long size = CreationCalls.checkShape(op, lengths);
    boolean mustUseAll = exact || (optional && shape.length == 0);
    if (size > bytes / width || (mustUseAll && size * width != bytes)) {
      throw new IllegalArgumentException(
          op + ": " + bytes + " bytes do not match " + dtype + Arrays.toString(lengths));
    }
    buffer.limit((int) size * width);
    return lengths;
  }

  /** Returns a copy, so that the shape that is checked is the shape that is filled. */
  private static long[] resolve(String op, long[] shape, boolean optional, long size) {
    boolean absent = Arguments.present(op, "shape", shape).length == 0 && optional;
    return absent ? new long[] {size} : shape.clone();
  }

  /** A new tensor holds leftovers, so nobody may see one that was not filled to the end. */
  private static Tensor filled(String op, DType dtype, long[] lengths, Object source) {
    Tensor tensor = DataCalls.allocate(op, dtype, lengths);
    try {
      if (source instanceof ByteBuffer buffer) {
        Transfers.copy(op, TO_TENSOR, tensor, 0, buffer);
      } else if (source instanceof Object[]) {
        copyRows(op, tensor, source, new int[lengths.length], 0, 0);
      } else {
        Transfers.fill(op, tensor, source);
      }
      return tensor;
    } catch (RuntimeException | Error failure) {
      tensor.close();
      throw failure;
    }
  }

  /** Copies the part at {@code path[0..axis]} to element {@code start}, and returns its end. */
  private static long copyRows(
      String op, Tensor tensor, Object part, int[] path, int axis, long start) {
    int length = (int) tensor.shape().get(axis);
    if (part == null || Array.getLength(part) != length) {
      throw new IllegalArgumentException(
          op
              + ": the row at "
              + Arrays.toString(Arrays.copyOf(path, axis))
              + (part == null
                  ? " is null"
                  : " has length " + Array.getLength(part) + ", but the first has " + length));
    }
    if (!(part instanceof Object[] rows)) {
      Transfers.copy(op, TO_TENSOR, tensor, start, part, 0, length);
      return start + length;
    }
    for (path[axis] = 0; path[axis] < length; path[axis]++) {
      start = copyRows(op, tensor, rows[path[axis]], path, axis + 1, start);
    }
    return start;
  }
}
