package io.tensorscope.spark;

import io.tensorscope.DType;
import io.tensorscope.Shape;
import io.tensorscope.io.TensorFormatException;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.StreamCorruptedException;
import java.io.UTFDataFormatException;
import java.nio.ByteBuffer;
import java.util.zip.CRC32C;
import java.util.zip.CheckedInputStream;
import java.util.zip.CheckedOutputStream;
import java.util.zip.Checksum;

/**
 * The bytes of a serialised tensor: the dtype's name, the rank, the lengths, a checksum, the
 * elements and another checksum. The first checksum keeps a damaged length from being allocated.
 */
final class WireFormat {
  private WireFormat() {}

  static void write(HeapCopy copy, OutputStream stream) throws IOException {
    Checksum checksum = new CRC32C();
    DataOutputStream out = new DataOutputStream(new CheckedOutputStream(stream, checksum));
    out.writeUTF(copy.dtype().name());
    out.writeByte(copy.shape().rank());
    for (long length : copy.shape().toArray()) {
      out.writeLong(length);
    }
    out.writeInt((int) checksum.getValue());
    for (ByteBuffer chunk : copy.chunks()) {
      out.write(chunk.array());
    }
    out.writeInt((int) checksum.getValue());
  }

  static HeapCopy read(InputStream stream, int chunkBytes) throws IOException {
    Checksum checksum = new CRC32C();
    DataInputStream in = new DataInputStream(new CheckedInputStream(stream, checksum));
    try {
      String dtype = in.readUTF();
      long[] lengths = new long[in.readUnsignedByte()];
      for (int axis = 0; axis < lengths.length; axis++) {
        lengths[axis] = in.readLong();
      }
      verify(checksum, in, "dtype and shape");
      HeapCopy copy = HeapCopy.allocate(DType.valueOf(dtype), Shape.of(lengths), chunkBytes);
      for (ByteBuffer chunk : copy.chunks()) {
        in.readFully(chunk.array());
      }
      verify(checksum, in, "elements");
      return copy;
    } catch (EOFException early) {
      // Spark takes an EOFException for the last record of a shuffle, and would say nothing.
      throw corrupt("its bytes end early");
    } catch (StreamCorruptedException | UTFDataFormatException | IllegalArgumentException bad) {
      throw corrupt(bad.getMessage());
    }
  }

  private static void verify(Checksum checksum, DataInputStream in, String part)
      throws IOException {
    int expected = (int) checksum.getValue();
    if (in.readInt() != expected) {
      throw corrupt("its " + part + " do not match their checksum");
    }
  }

  private static TensorFormatException corrupt(String reason) {
    return new TensorFormatException("a serialised tensor is corrupt: " + reason);
  }
}
