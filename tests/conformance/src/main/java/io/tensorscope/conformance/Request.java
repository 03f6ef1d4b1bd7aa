package io.tensorscope.conformance;

import io.tensorscope.DType;
import io.tensorscope.Shape;
import java.io.DataInputStream;
import java.io.IOException;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** One call, read with its receiver and arguments evaluated. {@code harness/wire.py} writes it. */
final class Request {
  final List<Input> inputs = new ArrayList<>();
  final Call call;
  private final DataInputStream in;

  Request(DataInputStream in) throws IOException, ReflectiveOperationException {
    this.in = in;
    call = call();
  }

  private Call call() throws IOException, ReflectiveOperationException {
    return Call.resolve(value(), in.readUTF(), values());
  }

  private Object[] values() throws IOException, ReflectiveOperationException {
    Object[] values = new Object[in.readInt()];
    for (int i = 0; i < values.length; i++) {
      values[i] = value();
    }
    return values;
  }

  private Object value() throws IOException, ReflectiveOperationException {
    int tag = in.readByte();
    return switch (tag) {
      case 'N' -> null;
      case 'Z' -> in.readBoolean();
      case 'I' -> in.readInt();
      case 'J' -> in.readLong();
      case 'F' -> in.readFloat();
      case 'D' -> in.readDouble();
      case 'S' -> in.readUTF();
      case 'K' -> Class.forName(in.readUTF());
      case '.' -> ((Class<?>) value()).getField(in.readUTF()).get(null);
      case '(' -> call().invoke();
      case '[' -> arrayOfItsKind(values());
      case 'T' -> add(Input.tensor((DType) value(), shape(), bytes()));
      case 'A' -> add(Input.array((DType) value(), bytes()));
      case '#' -> inputs.get(in.readInt()).value();
      default -> throw new IOException("unknown tag " + tag);
    };
  }

  private Object add(Input input) {
    inputs.add(input);
    return input.value();
  }

  private Shape shape() throws IOException, ReflectiveOperationException {
    return Shape.of(Arrays.stream(values()).mapToLong(it -> ((Number) it).longValue()).toArray());
  }

  private byte[] bytes() throws IOException {
    byte[] bytes = new byte[in.readInt()];
    in.readFully(bytes);
    return bytes;
  }

  private static Object arrayOfItsKind(Object[] values) {
    Object array = Array.newInstance(values[0].getClass(), values.length);
    System.arraycopy(values, 0, array, 0, values.length);
    return array;
  }
}
