package io.tensorscope.internal;

import io.tensorscope.DType;
import io.tensorscope.Tensor;

/** Makes a tensor over a {@code MemorySegment}, by reflection, since JDK 17 lacks that type. */
public final class SegmentImport {
  private static final String SEGMENT = "java.lang.foreign.MemorySegment";

  /** The first JDK in which the type is final. */
  private static final int FIRST_JDK = 22;

  private SegmentImport() {}

  /** Where the shape is {@code optional}, an empty one means a single axis. */
  public static Tensor wrap(
      String op, Object segment, DType dtype, long[] shape, boolean optional) {
    Arguments.present(op, "segment", segment);
    Arguments.present(op, "dtype", dtype);
    int jdk = Runtime.version().feature();
    if (jdk < FIRST_JDK) {
      throw new UnsupportedOperationException(
          op + ": needs JDK 22 or newer, not " + jdk + "; Tensor.wrap shares a direct ByteBuffer");
    }
    try {
      // The interface is sealed, so what follows runs only the JDK's code, and can be believed.
      Class<?> type = Class.forName(SEGMENT);
      if (!type.isInstance(segment)) {
        throw new IllegalArgumentException(
            op + ": a " + segment.getClass().getTypeName() + " is not a MemorySegment");
      }
      Object arena = type.getMethod("scope").invoke(segment);
      long address = (long) type.getMethod("address").invoke(segment);
      long bytes = (long) type.getMethod("byteSize").invoke(segment);
      boolean isReadOnly = (boolean) type.getMethod("isReadOnly").invoke(segment);
      String obstacle = obstacle(type, segment, arena);
      if (obstacle != null) {
        throw new IllegalArgumentException(op + ": cannot share a segment " + obstacle);
      }
      long[] lengths = Imports.fit(op, bytes, dtype, shape, optional, false);
      return DataCalls.wrapSegment(op, arena, address, bytes, !isReadOnly, dtype, lengths);
    } catch (ReflectiveOperationException impossible) {
      throw new IllegalStateException(op + ": " + impossible);
    }
  }

  private static String obstacle(Class<?> type, Object segment, Object arena)
      throws ReflectiveOperationException {
    Thread thread = Thread.currentThread();
    if (!(boolean) type.getMethod("isNative").invoke(segment)) {
      return "that is on the Java heap, where the collector moves it; Tensor.of copies an array";
    } else if (!(boolean) Class.forName(SEGMENT + "$Scope").getMethod("isAlive").invoke(arena)) {
      return "whose arena is closed";
    } else if (!(boolean) type.getMethod("isAccessibleBy", Thread.class).invoke(segment, thread)) {
      return "whose arena is confined to another thread; wrap it there, or use Arena.ofShared()";
    }
    return null;
  }
}
