package io.tensorscope.onnx;

import io.tensorscope.Shape;
import io.tensorscope.Tensor;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;

/** The options and inputs of a run, in the form that the native side's {@code RunRequest} reads. */
final class ModelRequest {
  private static final int NOTHING = 0;
  private static final int TENSOR = 1;
  private static final int GIVEN_UP = 2;
  private static final int SHAPE = 3;
  private static final int STRINGS = 4;
  private static final int SEQUENCE = 5;
  private static final int MAP = 6;
  private static final int LONGS = 7;
  private static final int DOUBLES = 8;

  final List<String> strings = new ArrayList<>();
  final List<Tensor> givenUp = new ArrayList<>();
  private final List<Tensor> tensors = new ArrayList<>();
  private final LongStream.Builder outline = LongStream.builder();
  private final String op;

  /** {@code given} maps names to tensors, shapes or {@link OnnxValue}s. */
  ModelRequest(String op, Signature model, Map<String, ?> given, RunOptions options) {
    this.op = op;
    model.check(op, given, options);
    outline.add(options.seed == null ? 0 : 1).add(options.seed == null ? 0 : options.seed);
    outline.add(options.maxLoopPasses).add(options.profileListener == null ? 0 : 1);
    for (int i = 0; i < model.outputs.size(); i++) {
      outline.add(model.wants(i, options) ? 1 : 0);
    }
    for (String name : model.acceptedNames) {
      Object value = given.get(name);
      value = value instanceof OnnxValue.Numbers numbers ? numbers.tensor() : value;
      if (options.givenUp.contains(name) && value != null) {
        giveUp(name, value);
      }
      add(name, value);
    }
  }

  long[] outline() {
    return outline.build().toArray();
  }

  Tensor[] tensors() {
    return tensors.toArray(new Tensor[0]);
  }

  private void giveUp(String name, Object value) {
    if (value instanceof Tensor tensor) {
      givenUp.add(tensor);
    } else if (!(value instanceof Shape)) {
      throw misfit(name, "is no tensor of numbers, so it cannot be given up");
    }
    outline.add(GIVEN_UP);
  }

  private void add(String name, Object value) {
    if (value instanceof Tensor tensor) {
      outline.add(TENSOR);
      tensors.add(tensor);
    } else if (value instanceof OnnxValue.Numbers numbers) {
      add(name, numbers.tensor());
    } else if (value instanceof Shape shape) {
      addShape(SHAPE, shape);
    } else if (value instanceof OnnxValue.Strings texts) {
      addShape(STRINGS, texts.shape());
      strings.addAll(texts.strings());
    } else if (value instanceof OnnxValue.Sequence sequence) {
      outline.add(SEQUENCE).add(sequence.items().size());
      for (OnnxValue item : sequence.items()) {
        if (!(item instanceof OnnxValue.Numbers || item instanceof OnnxValue.Strings)) {
          throw misfit(name, "is a sequence that holds more than tensors");
        }
        add(name, item);
      }
    } else if (value instanceof OnnxValue.Mapping map) {
      outline.add(MAP);
      addColumn(name, "keys", map.entries().keySet());
      addColumn(name, "values", map.entries().values());
    } else {
      outline.add(NOTHING);
    }
  }

  private void addShape(int tag, Shape shape) {
    outline.add(tag).add(shape.rank());
    LongStream.of(shape.toArray()).forEach(outline);
  }

  private void addColumn(String name, String role, Collection<?> column) {
    if (column.stream().allMatch(ModelRequest::isInteger)) {
      outline.add(LONGS).add(column.size());
      column.forEach(it -> outline.add(((Number) it).longValue()));
    } else if (column.stream().allMatch(Number.class::isInstance)) {
      outline.add(DOUBLES).add(column.size());
      column.forEach(it -> outline.add(Double.doubleToRawLongBits(((Number) it).doubleValue())));
    } else if (column.stream().allMatch(String.class::isInstance)) {
      addShape(STRINGS, Shape.of(column.size()));
      column.forEach(it -> strings.add((String) it));
    } else {
      throw misfit(name, "is a map whose " + role + " are not all numbers or all strings");
    }
  }

  private static boolean isInteger(Object it) {
    return it instanceof Long || it instanceof Integer || it instanceof Short || it instanceof Byte;
  }

  private IllegalArgumentException misfit(String name, String fault) {
    return new IllegalArgumentException("%s: input \"%s\" %s".formatted(op, name, fault));
  }
}
