package io.tensorscope.internal;

import io.tensorscope.DType;
import io.tensorscope.Tensor;
import io.tensorscope.internal.JavaHeap.Remedy;
import java.lang.reflect.Array;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;

/** Copies between tensors and Java's arrays and buffers. Elements count in row-major order. */
public final class Transfers {
  /** The elements that pass through an array at a time, for a buffer that has none. */
  private static final int CHUNK = 8192;

  private Transfers() {}

  /** Which way a copy goes. */
  public enum Direction {
    FROM_TENSOR,
    TO_TENSOR
  }

  /** The dtype of a primitive array's elements, or null if it has none of ours. */
  public static DType dtypeOf(Class<?> arrayClass) {
    if (arrayClass == float[].class) {
      return DType.FLOAT32;
    } else if (arrayClass == double[].class) {
      return DType.FLOAT64;
    } else if (arrayClass == long[].class) {
      return DType.INT64;
    } else if (arrayClass == int[].class) {
      return DType.INT32;
    } else if (arrayClass == short[].class) {
      return DType.INT16;
    } else if (arrayClass == byte[].class) {
      return DType.INT8;
    }
    return arrayClass == boolean[].class ? DType.BOOL : null;
  }

  /** The complex dtype whose parts are the elements of such an array of floats or doubles. */
  static DType pairsOf(Class<?> arrayClass) {
    return arrayClass == float[].class ? DType.COMPLEX64 : DType.COMPLEX128;
  }

  /** All the elements in a new array of the given class. */
  public static <A> A toArray(String op, Tensor tensor, Class<A> arrayClass) {
    return toArray(op, tensor, arrayClass, dtypeOf(arrayClass));
  }

  /** The real and the imaginary part of each element in turn, as floats or doubles. */
  public static <A> A toInterleaved(String op, Tensor tensor, Class<A> arrayClass) {
    return toArray(op, tensor, arrayClass, pairsOf(arrayClass));
  }

  private static <A> A toArray(String op, Tensor tensor, Class<A> arrayClass, DType element) {
    DataCalls.checkRange(op, tensor, 0, 0);
    long size = tensor.size();
    int parts = element.itemSize() / dtypeOf(arrayClass).itemSize();
    if (size > JavaHeap.MAX_ARRAY_LENGTH / parts) {
      throw new IllegalArgumentException(
          op
              + ": "
              + tensor.dtype()
              + tensor.shape()
              + " has "
              + size
              + " elements, and a Java array holds at most "
              + JavaHeap.MAX_ARRAY_LENGTH / parts
              + "; copy it in chunks with copyTo");
    }
    long bytes = size * element.itemSize();
    Object array =
        JavaHeap.newArray(
            op, arrayClass.getComponentType(), (int) size * parts, bytes, Remedy.CHUNKS);
    call(op, Direction.FROM_TENSOR, tensor, 0, (int) size, array, 0, element, false);
    return arrayClass.cast(array);
  }

  /** Sets {@code count} elements to the bits at the start of an array, with no conversion. */
  public static void writeBits(String op, Tensor tensor, long start, Object array, int count) {
    call(op, Direction.TO_TENSOR, tensor, start, count, array, 0, tensor.dtype(), false);
  }

  /** The reverse of {@link #writeBits}. */
  public static void readBits(String op, Tensor tensor, long start, Object array, int count) {
    call(op, Direction.FROM_TENSOR, tensor, start, count, array, 0, tensor.dtype(), false);
  }

  /** Copies {@code length} elements to or from a primitive array, converting as astype does. */
  public static void copy(
      String op, Direction way, Tensor tensor, long start, Object array, int offset, int length) {
    int capacity = Array.getLength(Arguments.present(op, "the array", array));
    if (offset < 0 || length < 0 || length > capacity - offset) {
      throw new IndexOutOfBoundsException(
          op + ": " + length + " elements from " + offset + " exceed an array of " + capacity);
    }
    DType type = dtypeOf(array.getClass());
    call(op, way, tensor, start, length, array, offset, type, false);
  }

  /**
   * Copies a buffer's remaining elements, and moves its position to its limit. Those of a {@code
   * ByteBuffer} are in the tensor's own dtype and the buffer's byte order.
   */
  public static void copy(String op, Direction way, Tensor tensor, long start, Buffer buffer) {
    Class<?> primitive = primitiveOf(op, Arguments.present(op, "the buffer", buffer));
    if (way == Direction.FROM_TENSOR && buffer.isReadOnly()) {
      throw new IllegalArgumentException(op + ": the buffer is read-only");
    }
    boolean raw = buffer instanceof ByteBuffer;
    DType element = raw ? Access.INSTANCE.state(tensor).dtype() : dtypeOf(primitive.arrayType());
    int width = raw ? element.itemSize() : 1;
    boolean swap = raw && ((ByteBuffer) buffer).order() != ByteOrder.nativeOrder();
    if (buffer.remaining() % width != 0) {
      throw new IllegalArgumentException(
          op + ": " + buffer.remaining() + " bytes are not a whole number of " + element);
    }
    int first = buffer.position();
    int count = buffer.remaining() / width;
    DataCalls.checkRange(op, tensor, start, count);

    if (buffer.hasArray()) {
      int offset = buffer.arrayOffset() + first;
      call(op, way, tensor, start, count, buffer.array(), offset, element, swap);
    } else {
      Object chunk = Array.newInstance(primitive, Math.min(count, CHUNK) * width);
      ScopeStack scopes = ScopeStack.save();
      try {
        for (int done = 0, length; done < count; done += length) {
          length = Math.min(count - done, CHUNK);
          if (way == Direction.TO_TENSOR) {
            exchange(buffer, first + done * width, chunk, length * width, false);
          }
          call(op, way, tensor, start + done, length, chunk, 0, element, swap);
          if (way == Direction.FROM_TENSOR) {
            exchange(buffer, first + done * width, chunk, length * width, true);
          }
          // A write that has begun must finish, so no scope's timeout or interrupt may stop it.
          ScopeStack.restore(null);
        }
      } finally {
        ScopeStack.restore(scopes);
      }
    }
    buffer.position(first + count * width);
  }

  private static void call(
      String op,
      Direction way,
      Tensor tensor,
      long start,
      int count,
      Object array,
      int offset,
      DType element,
      boolean swap) {
    // The native side trusts this to be the array's real type.
    DType arrayType = dtypeOf(array.getClass());
    if (way == Direction.FROM_TENSOR) {
      DataCalls.read(op, tensor, start, count, array, arrayType, offset, element, swap);
    } else {
      DataCalls.write(op, tensor, start, count, array, arrayType, offset, element, swap);
    }
  }

  private static Class<?> primitiveOf(String op, Buffer buffer) {
    if (buffer instanceof ByteBuffer) {
      return byte.class;
    } else if (buffer instanceof FloatBuffer) {
      return float.class;
    } else if (buffer instanceof DoubleBuffer) {
      return double.class;
    } else if (buffer instanceof LongBuffer) {
      return long.class;
    } else if (buffer instanceof IntBuffer) {
      return int.class;
    } else if (buffer instanceof ShortBuffer) {
      return short.class;
    }
    throw new IllegalArgumentException(op + ": a CharBuffer holds text, not numbers");
  }

  /** Stores the start of {@code chunk} in the buffer, or loads it from there. */
  private static Buffer exchange(Buffer buffer, int at, Object chunk, int length, boolean store) {
    if (buffer instanceof ByteBuffer b && chunk instanceof byte[] a) {
      return store ? b.put(at, a, 0, length) : b.get(at, a, 0, length);
    } else if (buffer instanceof FloatBuffer b && chunk instanceof float[] a) {
      return store ? b.put(at, a, 0, length) : b.get(at, a, 0, length);
    } else if (buffer instanceof DoubleBuffer b && chunk instanceof double[] a) {
      return store ? b.put(at, a, 0, length) : b.get(at, a, 0, length);
    } else if (buffer instanceof LongBuffer b && chunk instanceof long[] a) {
      return store ? b.put(at, a, 0, length) : b.get(at, a, 0, length);
    } else if (buffer instanceof IntBuffer b && chunk instanceof int[] a) {
      return store ? b.put(at, a, 0, length) : b.get(at, a, 0, length);
    }
    ShortBuffer b = (ShortBuffer) buffer;
    return store ? b.put(at, (short[]) chunk, 0, length) : b.get(at, (short[]) chunk, 0, length);
  }
}
