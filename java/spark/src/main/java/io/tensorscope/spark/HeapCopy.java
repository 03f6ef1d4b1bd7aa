package io.tensorscope.spark;

import io.tensorscope.DType;
import io.tensorscope.Shape;
import io.tensorscope.Tensor;
import io.tensorscope.internal.JavaHeap;
import io.tensorscope.internal.JavaHeap.Remedy;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;

/** A tensor's little-endian elements in row-major order, in as many arrays as they need. */
record HeapCopy(DType dtype, Shape shape, List<ByteBuffer> chunks) {
  private static final String OP = "SerializableTensor";

  static final int CHUNK_BYTES = 1 << 30;

  static HeapCopy of(Tensor tensor, int chunkBytes) {
    HeapCopy copy = allocate(tensor.dtype(), tensor.shape(), chunkBytes);
    copy.forEachChunk(tensor::copyTo);
    return copy;
  }

  static HeapCopy allocate(DType dtype, Shape shape, int chunkBytes) {
    JavaHeap.requireRoom(
        OP, dtype.toString() + shape, shape.size() * dtype.itemSize(), Remedy.SMALLER_TENSOR);
    List<ByteBuffer> chunks = new ArrayList<>();
    long perChunk = chunkBytes / dtype.itemSize();
    for (long left = shape.size(); left > 0; left -= perChunk) {
      int length = (int) Math.min(left, perChunk) * dtype.itemSize();
      chunks.add(
          ByteBuffer.wrap(
              (byte[]) JavaHeap.newArray(OP, byte.class, length, length, Remedy.SMALLER_TENSOR)));
    }
    return new HeapCopy(dtype, shape, chunks);
  }

  Tensor toTensor() {
    Tensor tensor = Tensor.empty(dtype, shape);
    forEachChunk(tensor::copyFrom);
    return tensor;
  }

  /** Leaves out the dtype, since an enum's hash differs from one JVM to the next. */
  @Override
  public int hashCode() {
    return 31 * shape.hashCode() + chunks.hashCode();
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof HeapCopy that
        && dtype == that.dtype
        && shape.equals(that.shape)
        && chunks.equals(that.chunks);
  }

  /** Gives the action each chunk, and the number of its first element. */
  private void forEachChunk(BiConsumer<Long, ByteBuffer> action) {
    long start = 0;
    for (ByteBuffer chunk : chunks) {
      action.accept(start, chunk.duplicate().order(ByteOrder.LITTLE_ENDIAN));
      start += chunk.capacity() / dtype.itemSize();
    }
  }
}
