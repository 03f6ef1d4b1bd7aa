package io.tensorscope.interop;

import io.tensorscope.DType;
import io.tensorscope.Shape;
import io.tensorscope.Tensor;
import io.tensorscope.internal.Arguments;
import io.tensorscope.internal.SegmentImport;

/**
 * Shares the memory of a {@code java.lang.foreign.MemorySegment}, on JDK 22 and newer.
 *
 * <pre>{@code
 * try (Arena arena = Arena.ofShared();
 *     TensorScope scope = TensorScope.open()) {
 *   Tensor x = Segments.wrap(arena.allocate(JAVA_FLOAT, 1L << 30), FLOAT32);
 * }
 * }</pre>
 *
 * <p>A segment is passed as an {@code Object}, so that this jar still runs on JDK 17.
 */
public final class Segments {
  private static final String WRAP = "Segments.wrap";

  private Segments() {}

  /**
   * A tensor over the elements at the start of a native segment of any size, in the native byte
   * order, without a copy. With no shape, one axis of the whole segment.
   *
   * <p>The tensor and its views are read-only if the segment is, and its bytes are not charged. Any
   * thread may use them, even if the arena is confined. They keep the arena open: until the last of
   * them is closed and no op uses it, {@code Arena.close()} throws {@link IllegalStateException}
   * and frees nothing. So open the arena before the tensor's scope, and close it after.
   *
   * @throws IllegalArgumentException if the segment is on the heap, is too short, or does not start
   *     at a multiple of the element size, or if its arena is closed or is another thread's
   */
  public static Tensor wrap(Object segment, DType dtype, long... shape) {
    return SegmentImport.wrap(WRAP, segment, dtype, shape, true);
  }

  /** As {@link #wrap(Object, DType, long...)}, with exactly this shape. */
  public static Tensor wrap(Object segment, DType dtype, Shape shape) {
    long[] lengths = Arguments.present(WRAP, "shape", shape).toArray();
    return SegmentImport.wrap(WRAP, segment, dtype, lengths, false);
  }

  /** As {@link #wrap(Object, DType, long...)}, for Kotlin, which does not widen {@code Int}. */
  public static Tensor wrap(Object segment, DType dtype, int first, int... rest) {
    return wrap(segment, dtype, Shape.of(first, rest));
  }
}
