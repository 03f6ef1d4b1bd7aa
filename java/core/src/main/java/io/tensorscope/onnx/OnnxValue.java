package io.tensorscope.onnx;

import io.tensorscope.Shape;
import io.tensorscope.Tensor;
import io.tensorscope.internal.Arguments;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * An input or output of {@link OnnxModel#runValues}: numbers, strings, a sequence, a map or
 * nothing.
 *
 * <pre>{@code
 * Map<String, OnnxValue> outputs =
 *     model.runValues(Map.of("city", OnnxValue.of(List.of("Oslo", "Lima"), 2, 1)));
 * List<String> labels = outputs.get("output_label").asStrings();
 * }</pre>
 *
 * <p>Only tensors hold native memory, and they belong to a scope as ever. All else is on the Java
 * heap, and immutable.
 */
public sealed interface OnnxValue {
  /** Returns a tensor as a value. */
  static Numbers of(Tensor tensor) {
    return new Numbers(tensor);
  }

  /** Returns strings in row-major order as a value of a shape, or as a vector if none is given. */
  static Strings of(List<String> strings, long... shape) {
    int count = Arguments.present("OnnxValue.of", "strings", strings).size();
    return new Strings(strings, shape.length == 0 ? Shape.of(count) : Shape.of(shape));
  }

  /**
   * Returns the tensor that this is.
   *
   * @throws IllegalStateException if this is another kind of value, as do the methods below
   */
  default Tensor asTensor() {
    return as(Numbers.class, "asTensor").tensor();
  }

  /** Returns the strings that this is, in row-major order. */
  default List<String> asStrings() {
    return as(Strings.class, "asStrings").strings();
  }

  /** Returns the items of the sequence that this is. */
  default List<OnnxValue> asSequence() {
    return as(Sequence.class, "asSequence").items();
  }

  /** Returns the entries of the map that this is. */
  default Map<?, ?> asMap() {
    return as(Mapping.class, "asMap").entries();
  }

  private <T> T as(Class<T> kind, String op) {
    if (!kind.isInstance(this)) {
      throw new IllegalStateException(
          "%s: the value is %s, not %s"
              .formatted(op, getClass().getSimpleName(), kind.getSimpleName()));
    }
    return kind.cast(this);
  }

  private static <T> List<T> copy(String op, String name, List<T> list) {
    Arguments.present(op, name, list).forEach(it -> Arguments.present(op, "an element", it));
    return List.copyOf(list);
  }

  /** A tensor of numbers or booleans. */
  record Numbers(Tensor tensor) implements OnnxValue {
    /** Refuses null. */
    public Numbers {
      Arguments.present("OnnxValue.Numbers", "tensor", tensor);
    }
  }

  /** A tensor of strings, which are in row-major order. */
  record Strings(List<String> strings, Shape shape) implements OnnxValue {
    /** Copies the list, which must fill the shape. */
    public Strings {
      strings = copy("OnnxValue.Strings", "strings", strings);
      if (Arguments.present("OnnxValue.Strings", "shape", shape).size() != strings.size()) {
        throw new IllegalArgumentException(
            "OnnxValue.Strings: %d strings do not fill the shape %s"
                .formatted(strings.size(), shape));
      }
    }
  }

  /** Tensors of one dtype, or of strings. From {@code ZipMap}, it is a map for each row. */
  record Sequence(List<OnnxValue> items) implements OnnxValue {
    /** Copies the list. */
    public Sequence {
      items = copy("OnnxValue.Sequence", "items", items);
    }
  }

  /**
   * A map whose keys are all strings or all integers, and whose values are all strings or all
   * numbers. A model gives them as {@code String}, {@code Long}, {@code Float} or {@code Double}.
   */
  record Mapping(Map<?, ?> entries) implements OnnxValue {
    /** Copies the map, and keeps its order. */
    public Mapping {
      Arguments.present("OnnxValue.Mapping", "entries", entries);
      entries = Collections.unmodifiableMap(new LinkedHashMap<>(entries));
    }
  }

  /** An optional value that is not there. */
  record Nothing() implements OnnxValue {}
}
