package io.tensorscope.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tensorscope.Shape;
import io.tensorscope.Tensor;
import io.tensorscope.internal.JavaHeap.Remedy;
import io.tensorscope.onnx.NodeProfile;
import io.tensorscope.onnx.OnnxValue;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** What a run gave, read from the bytes that the native side's {@code Outcome} writes. */
public final class ModelResults {
  private static final int NOTHING = 0;
  private static final int TENSOR = 1;
  private static final int STRINGS = 2;
  private static final int SEQUENCE = 3;
  private static final int LONGS = 5;
  private static final int FLOATS = 6;

  /** About what a byte becomes as part of a boxed entry of a map, which is the dearest form. */
  private static final int HEAP_PER_BYTE = 10;

  private static final int SMALL_BYTES = 64 << 10;

  /** A value for each of the model's outputs, which is nothing if it was not wanted. */
  public final List<OnnxValue> values = new ArrayList<>();

  /** The nodes that ran, if a profile was asked for. */
  public final List<NodeProfile> profile = new ArrayList<>();

  /** All the tensors among the values. */
  public final List<Tensor> tensors;

  private ModelResults(ByteBuffer bytes, List<Tensor> tensors) {
    this.tensors = tensors;
    Iterator<Tensor> unread = tensors.iterator();
    for (long count = bytes.getLong(); count > 0; count--) {
      values.add(value(bytes, unread));
    }
    while (bytes.hasRemaining()) {
      String name = text(bytes);
      String operator = text(bytes);
      long calls = bytes.getLong();
      Duration time = Duration.ofNanos(bytes.getLong());
      profile.add(new NodeProfile(name, operator, calls, time, bytes.getLong()));
    }
  }

  static ModelResults of(ScopeState scope, Tensor operand, Object[] bytesAndHandles) {
    Tensor[] tensors = Results.tensors(scope, operand, (long[]) bytesAndHandles[1]);
    try {
      byte[] bytes = (byte[]) bytesAndHandles[0];
      return onHeap(bytes, () -> new ModelResults(ByteBuffer.wrap(bytes), Arrays.asList(tensors)));
    } catch (RuntimeException | Error failure) {
      for (Tensor tensor : tensors) {
        tensor.close();
      }
      throw failure;
    }
  }

  static Map<String, String> metadata(byte[] keysAndValues) {
    Map<String, String> entries = new LinkedHashMap<>();
    try {
      for (ByteBuffer bytes = ByteBuffer.wrap(keysAndValues); bytes.hasRemaining(); ) {
        entries.put(text(bytes), text(bytes));
      }
    } catch (OutOfMemoryError dropped) {
      throw JavaHeap.refusal(
          "OnnxModel.metadata", "a model's metadata", keysAndValues.length, Remedy.FREE_HEAP);
    }
    return Collections.unmodifiableMap(entries);
  }

  private static ModelResults onHeap(byte[] bytes, Supplier<ModelResults> reader) {
    String op = "OnnxModel.runValues";
    String purpose = "a model's strings and maps";
    long needed = (long) HEAP_PER_BYTE * bytes.length;
    try {
      if (bytes.length > SMALL_BYTES) {
        JavaHeap.requireRoom(op, purpose, needed, Remedy.FEWER_ROWS);
      }
      return reader.get();
    } catch (OutOfMemoryError dropped) {
      // Frameworks treat an Error anywhere in the chain of causes as fatal.
      throw JavaHeap.refusal(op, purpose, needed, Remedy.FEWER_ROWS);
    }
  }

  private static OnnxValue value(ByteBuffer bytes, Iterator<Tensor> tensors) {
    return switch ((int) bytes.getLong()) {
      case NOTHING -> new OnnxValue.Nothing();
      case TENSOR -> new OnnxValue.Numbers(tensors.next());
      case STRINGS -> {
        Shape shape = shape(bytes);
        yield new OnnxValue.Strings(repeat(shape.size(), () -> text(bytes)), shape);
      }
      case SEQUENCE -> new OnnxValue.Sequence(repeat(bytes.getLong(), () -> value(bytes, tensors)));
      default -> maps(bytes);
    };
  }

  /** A map, or one for each row if its values are a matrix. */
  private static OnnxValue maps(ByteBuffer bytes) {
    int keyTag = (int) bytes.getLong();
    List<Object> keys = repeat(shape(bytes).size(), () -> element(bytes, keyTag));
    int valueTag = (int) bytes.getLong();
    Shape shape = shape(bytes);
    Supplier<OnnxValue> row =
        () -> {
          Map<Object, Object> entries = new LinkedHashMap<>();
          keys.forEach(key -> entries.put(key, element(bytes, valueTag)));
          return new OnnxValue.Mapping(entries);
        };
    return shape.rank() == 1 ? row.get() : new OnnxValue.Sequence(repeat(shape.get(0), row));
  }

  private static Object element(ByteBuffer bytes, int tag) {
    return switch (tag) {
      case STRINGS -> text(bytes);
      case LONGS -> Long.valueOf(bytes.getLong());
      case FLOATS -> Float.valueOf((float) bytes.getDouble());
      default -> Double.valueOf(bytes.getDouble());
    };
  }

  private static Shape shape(ByteBuffer bytes) {
    long[] lengths = new long[(int) bytes.getLong()];
    Arrays.setAll(lengths, axis -> bytes.getLong());
    return Shape.of(lengths);
  }

  private static String text(ByteBuffer bytes) {
    int length = (int) bytes.getLong();
    String text = new String(bytes.array(), bytes.position(), length, UTF_8);
    bytes.position(bytes.position() + length);
    return text;
  }

  private static <T> List<T> repeat(long count, Supplier<T> next) {
    List<T> items = new ArrayList<>();
    while (items.size() < count) {
      items.add(next.get());
    }
    return items;
  }
}
