package io.tensorscope.spark;

import com.esotericsoftware.kryo.DefaultSerializer;
import com.esotericsoftware.kryo.serializers.JavaSerializer;
import io.tensorscope.DType;
import io.tensorscope.Shape;
import io.tensorscope.Tensor;
import io.tensorscope.TensorOutOfMemoryException;
import io.tensorscope.io.TensorFormatException;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.util.Objects;

/**
 * An immutable copy of a tensor on the Java heap, for broadcasts, shuffles, caches and results.
 *
 * <p>Spark keeps such values for as long as it likes, so this belongs to no scope and is never
 * closed. Java serialisation and Kryo both carry it, and bytes that were damaged on the way give a
 * {@link TensorFormatException}. The serialised form is for transport between like versions: store
 * tensors in files.
 */
// Kryo would otherwise copy the fields, and skip the transient one and its checks.
@DefaultSerializer(JavaSerializer.class)
public final class SerializableTensor implements Serializable {
  private static final long serialVersionUID = 1L;

  private transient volatile HeapCopy copy;

  SerializableTensor(HeapCopy copy) {
    this.copy = copy;
  }

  /**
   * Copies the elements of a tensor, which may be any view and larger than a Java array.
   *
   * @throws TensorOutOfMemoryException if the heap has no room
   */
  public static SerializableTensor of(Tensor tensor) {
    Objects.requireNonNull(tensor, "SerializableTensor.of: tensor is null");
    return new SerializableTensor(HeapCopy.of(tensor, HeapCopy.CHUNK_BYTES));
  }

  /** Copies the elements to a new row-major tensor in the current scope. */
  public Tensor toTensor() {
    return copy.toTensor();
  }

  /** The type of the elements. */
  public DType dtype() {
    return copy.dtype();
  }

  /** The length of each axis. */
  public Shape shape() {
    return copy.shape();
  }

  /** Whether the other has the same dtype, shape and bits. */
  @Override
  public boolean equals(Object other) {
    return other instanceof SerializableTensor that && copy.equals(that.copy);
  }

  /** A hash that is the same in every JVM, as the key of a shuffle needs. */
  @Override
  public int hashCode() {
    return copy.hashCode();
  }

  @Override
  public String toString() {
    return "SerializableTensor(" + dtype() + shape() + ")";
  }

  private void writeObject(ObjectOutputStream stream) throws IOException {
    stream.defaultWriteObject();
    WireFormat.write(copy, stream);
  }

  private void readObject(ObjectInputStream stream) throws IOException, ClassNotFoundException {
    stream.defaultReadObject();
    copy = WireFormat.read(stream, HeapCopy.CHUNK_BYTES);
  }
}
