package io.tensorscope.onnx;

import io.tensorscope.DType;
import io.tensorscope.internal.ModelCalls;
import io.tensorscope.internal.ScopeState;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.StringJoiner;

/** An input or output of a model, as the model's file declares it. Instances are immutable. */
public final class TensorSpec {
  private final String name;
  private final DType dtype;

  /** Negative where a length may vary, and null if the rank may. */
  private final long[] lengths;

  private final String[] axisNames;

  TensorSpec(ScopeState model, boolean isOutput, int index) {
    name = ModelCalls.portName(model, isOutput, index);
    dtype = ModelCalls.portDtype(model, isOutput, index);
    lengths = ModelCalls.portLengths(model, isOutput, index);
    axisNames = new String[rank().orElse(0)];
    for (int axis = 0; axis < axisNames.length; axis++) {
      axisNames[axis] = ModelCalls.axisName(model, isOutput, index, axis);
    }
  }

  /** Returns the key under which {@link OnnxModel#run} takes or gives the tensor. */
  public String name() {
    return name;
  }

  /** Returns the type of the elements. */
  public DType dtype() {
    return dtype;
  }

  /** Returns the number of axes, or nothing if the model does not say. */
  public OptionalInt rank() {
    return lengths == null ? OptionalInt.empty() : OptionalInt.of(lengths.length);
  }

  /**
   * Returns the length of an axis, or nothing if it may vary from run to run.
   *
   * @param axis an axis, which counts from the end if negative
   */
  public OptionalLong length(int axis) {
    int resolved = resolve("length", axis);
    return lengths[resolved] < 0 ? OptionalLong.empty() : OptionalLong.of(lengths[resolved]);
  }

  /**
   * Returns the name of an axis whose length may vary, such as {@code batch_size}, if it has one.
   *
   * @param axis an axis, which counts from the end if negative
   */
  public Optional<String> axisName(int axis) {
    return Optional.ofNullable(axisNames[resolve("axisName", axis)]);
  }

  /** Returns text such as {@code input_ids: int64[batch_size, 128]}. */
  @Override
  public String toString() {
    return name + ": " + type();
  }

  /** The dtype and shape, with {@code ?} for a length that has no name. */
  String type() {
    if (lengths == null) {
      return dtype + " of any shape";
    }
    StringJoiner text = new StringJoiner(", ", dtype + "[", "]");
    for (int axis = 0; axis < lengths.length; axis++) {
      text.add(lengths[axis] < 0 ? axisName(axis).orElse("?") : Long.toString(lengths[axis]));
    }
    return text.toString();
  }

  private int resolve(String op, int axis) {
    if (axis < -axisNames.length || axis >= axisNames.length) {
      throw new IllegalArgumentException(op + ": axis " + axis + " is out of range for " + this);
    }
    return axis < 0 ? axis + axisNames.length : axis;
  }
}
