package io.tensorscope.conformance;

import io.tensorscope.Shape;
import io.tensorscope.Tensor;
import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.reflect.RecordComponent;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.StreamSupport;

/** Results, in the form that {@code harness/wire.py} reads. */
final class Replies {
  private Replies() {}

  /** What a tensor held just after the call, and whether it changed later. */
  static final class Snapshot {
    private final Tensor tensor;
    private final byte[] bytes;
    private final List<Object> facts;

    Snapshot(Tensor tensor) {
      this.tensor = tensor;
      bytes = Bytes.of(tensor);
      facts = new ArrayList<>(List.of(tensor.dtype(), tensor.shape(), bytes, tensor.isReadOnly()));
    }

    void lookAgain() {
      facts.add(!Arrays.equals(bytes, Bytes.of(tensor)));
    }
  }

  /**
   * Turns records and arrays of objects into lists, and tensors into snapshots, which it collects.
   */
  static Object describe(Object value, List<Snapshot> snapshots) {
    if (value instanceof Tensor tensor) {
      snapshots.add(new Snapshot(tensor));
      return snapshots.get(snapshots.size() - 1);
    } else if (value instanceof Record record) {
      return describe(components(record), snapshots);
    } else if (value instanceof Object[] array) {
      return describe(Arrays.asList(array), snapshots);
    } else if (value instanceof Iterable<?> items) {
      return StreamSupport.stream(items.spliterator(), false)
          .map(item -> describe(item, snapshots))
          .toList();
    }
    return value;
  }

  static void write(DataOutputStream out, Object value) throws IOException {
    if (value == null) {
      out.write('N');
    } else if (value instanceof Boolean flag) {
      out.write('Z');
      out.writeBoolean(flag);
    } else if (value instanceof Double || value instanceof Float) {
      out.write('D');
      out.writeDouble(((Number) value).doubleValue());
    } else if (value instanceof BigInteger) {
      write(out, value.toString());
    } else if (value instanceof Number number) {
      out.write('J');
      out.writeLong(number.longValue());
    } else if (value instanceof Shape shape) {
      write(out, Arrays.stream(shape.toArray()).boxed().toList());
    } else if (value instanceof List<?> list) {
      out.write('[');
      out.writeInt(list.size());
      for (Object item : list) {
        write(out, item);
      }
    } else if (value instanceof Snapshot snapshot) {
      out.write('T');
      write(out, snapshot.facts);
    } else if (value.getClass().isArray()) {
      out.write('A');
      write(out, Bytes.ARRAY_TYPES.get(value.getClass()));
      writeBytes(out, value instanceof byte[] bytes ? bytes : Bytes.of(value));
    } else {
      out.write('S');
      writeBytes(out, value.toString().getBytes(StandardCharsets.UTF_8));
    }
  }

  private static void writeBytes(DataOutputStream out, byte[] bytes) throws IOException {
    out.writeInt(bytes.length);
    out.write(bytes);
  }

  private static List<Object> components(Record record) {
    List<Object> values = new ArrayList<>();
    for (RecordComponent component : record.getClass().getRecordComponents()) {
      try {
        values.add(component.getAccessor().invoke(record));
      } catch (ReflectiveOperationException hidden) {
        throw new AssertionError(hidden);
      }
    }
    return values;
  }
}
