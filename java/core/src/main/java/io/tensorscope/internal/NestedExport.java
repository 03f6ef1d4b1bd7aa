package io.tensorscope.internal;

import static io.tensorscope.internal.Transfers.Direction.FROM_TENSOR;

import io.tensorscope.Tensor;
import io.tensorscope.internal.JavaHeap.Remedy;

/** Copies a tensor to nested primitive arrays, such as a {@code float[][]}. */
public final class NestedExport {
  private static final String OP = "toNestedArray";

  /** At most what the JVM adds to an array: its header, its padding and a reference to it. */
  private static final int ARRAY_OVERHEAD = 40;

  private static final int REFERENCE_BYTES = 8;

  private final Tensor tensor;
  private final long[] lengths;
  private final int width;
  private long copied;

  private NestedExport(Tensor tensor, int width) {
    this.tensor = tensor;
    this.lengths = tensor.shape().toArray();
    this.width = width;
  }

  /** All the elements, in a new array of this class. */
  public static <A> A of(Tensor tensor, Class<A> type) {
    DataCalls.checkRange(OP, tensor, 0, 0);
    Class<?> row = Arguments.present(OP, "type", type);
    int rank = 1;
    for (; row.isArray() && row.getComponentType().isArray(); row = row.getComponentType()) {
      rank++;
    }
    if (Transfers.dtypeOf(row) == null || rank != tensor.rank()) {
      String example = tensor.rank() == 0 ? "getDouble()" : "float" + "[]".repeat(tensor.rank());
      throw refusal(tensor, "does not fit a " + type.getTypeName() + "; try " + example);
    }
    NestedExport export = new NestedExport(tensor, Transfers.dtypeOf(row).itemSize());
    JavaHeap.requireRoom(OP, type.getTypeName(), export.heapBytes(), Remedy.CHUNKS);
    return type.cast(export.part(type, 0));
  }

  private long heapBytes() {
    double arrays = 0;
    double count = 1;
    for (long length : lengths) {
      if (length > JavaHeap.MAX_ARRAY_LENGTH) {
        throw refusal(tensor, "has an axis that is too long for a Java array");
      }
      arrays += count;
      count *= length;
    }
    return (long) (arrays * ARRAY_OVERHEAD + count * width);
  }

  private Object part(Class<?> type, int axis) {
    Class<?> element = type.getComponentType();
    int length = (int) lengths[axis];
    long bytes = (long) length * (element.isArray() ? REFERENCE_BYTES : width);
    Object array = JavaHeap.newArray(OP, element, length, bytes, Remedy.CHUNKS);
    if (array instanceof Object[] rows) {
      for (int i = 0; i < length; i++) {
        rows[i] = part(element, axis + 1);
      }
    } else {
      Transfers.copy(OP, FROM_TENSOR, tensor, copied, array, 0, length);
      copied += length;
    }
    return array;
  }

  private static IllegalArgumentException refusal(Tensor tensor, String fault) {
    return new IllegalArgumentException(OP + ": " + tensor.dtype() + tensor.shape() + " " + fault);
  }
}
