package io.tensorscope.conformance;

import io.tensorscope.DType;
import io.tensorscope.Tensor;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Map;

/** Tensors and primitive arrays as little-endian bytes. */
final class Bytes {
  static final Map<Class<?>, DType> ARRAY_TYPES =
      Map.of(
          boolean[].class, DType.BOOL,
          byte[].class, DType.INT8,
          short[].class, DType.INT16,
          int[].class, DType.INT32,
          long[].class, DType.INT64,
          float[].class, DType.FLOAT32,
          double[].class, DType.FLOAT64);

  private Bytes() {}

  static ByteBuffer littleEndian(byte[] bytes) {
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  static byte[] of(Object value) {
    if (value instanceof Tensor tensor) {
      byte[] bytes = new byte[Math.toIntExact(tensor.size() * tensor.dtype().itemSize())];
      tensor.copyTo(0, littleEndian(bytes));
      return bytes;
    }
    DType dtype = ARRAY_TYPES.get(value.getClass());
    int length = Array.getLength(value);
    ByteBuffer buffer = littleEndian(new byte[length * dtype.itemSize()]);
    for (int i = 0; i < length; i++) {
      switch (dtype) {
        case BOOL -> buffer.put((byte) (Array.getBoolean(value, i) ? 1 : 0));
        case INT8 -> buffer.put(Array.getByte(value, i));
        case INT16 -> buffer.putShort(Array.getShort(value, i));
        case INT32 -> buffer.putInt(Array.getInt(value, i));
        case INT64 -> buffer.putLong(Array.getLong(value, i));
        case FLOAT32 -> buffer.putFloat(Array.getFloat(value, i));
        default -> buffer.putDouble(Array.getDouble(value, i));
      }
    }
    return buffer.array();
  }

  static Object toArray(DType dtype, byte[] bytes) {
    Class<?> type =
        ARRAY_TYPES.keySet().stream().filter(it -> ARRAY_TYPES.get(it) == dtype).findAny().get();
    int length = bytes.length / dtype.itemSize();
    Object array = Array.newInstance(type.getComponentType(), length);
    ByteBuffer buffer = littleEndian(bytes);
    for (int i = 0; i < length; i++) {
      switch (dtype) {
        case BOOL -> Array.setBoolean(array, i, buffer.get() != 0);
        case INT8 -> Array.setByte(array, i, buffer.get());
        case INT16 -> Array.setShort(array, i, buffer.getShort());
        case INT32 -> Array.setInt(array, i, buffer.getInt());
        case INT64 -> Array.setLong(array, i, buffer.getLong());
        case FLOAT32 -> Array.setFloat(array, i, buffer.getFloat());
        default -> Array.setDouble(array, i, buffer.getDouble());
      }
    }
    return array;
  }
}
