package io.tensorscope.onnx;

import io.tensorscope.DType;
import io.tensorscope.internal.ModelCalls;
import io.tensorscope.internal.PortList;
import io.tensorscope.internal.ScopeState;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;

/** An input or output of a model, as the model's file declares it. Instances are immutable. */
public final class TensorSpec {
  /** What sort of value an input or output is. */
  public enum Kind {
    /** A tensor of numbers or booleans. */
    NUMBERS,
    /** A tensor of strings. */
    STRINGS,
    /** A sequence of tensors or of maps. */
    SEQUENCE,
    /** A map. */
    MAPPING,
    /** The model declares it by name alone. */
    UNSTATED
  }

  /** Its type and shape in words, with {@code ?} for a length that has no name. */
  final String type;

  private final String name;
  private final Kind kind;
  private final boolean isOptional;

  /** Null unless it is or holds numbers of a stated type. */
  private final DType dtype;

  /** Negative where a length may vary, and null if the rank may. */
  private final long[] lengths;

  private final String[] axisNames;

  TensorSpec(ScopeState model, PortList list, int index) {
    name = ModelCalls.portName(model, list, index);
    type = ModelCalls.portType(model, list, index);
    kind = Kind.values()[ModelCalls.portKind(model, list, index)];
    isOptional = ModelCalls.portIsOptional(model, list, index);
    int code = ModelCalls.portDtype(model, list, index);
    dtype = code < 0 ? null : DType.values()[code];
    lengths = ModelCalls.portLengths(model, list, index);
    axisNames = new String[rank().orElse(0)];
    for (int axis = 0; axis < axisNames.length; axis++) {
      axisNames[axis] = ModelCalls.axisName(model, list, index, axis);
    }
  }

  /** Returns the key under which {@link OnnxModel#run} takes or gives the tensor. */
  public String name() {
    return name;
  }

  /** Returns its sort. All but tensors of numbers need {@link OnnxModel#runValues}. */
  public Kind kind() {
    return kind;
  }

  /** Returns whether it may be {@linkplain OnnxValue.Nothing nothing}, and so be left out. */
  public boolean isOptional() {
    return isOptional;
  }

  /**
   * Returns the type of the numbers that it is or holds.
   *
   * @throws IllegalStateException if it has strings, or the model does not say
   */
  public DType dtype() {
    if (dtype == null) {
      throw new IllegalStateException("dtype: " + this + " has no dtype; ask kind() first");
    }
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
    return name + ": " + type;
  }

  private int resolve(String op, int axis) {
    if (axis < -axisNames.length || axis >= axisNames.length) {
      throw new IllegalArgumentException(op + ": axis " + axis + " is out of range for " + this);
    }
    return axis < 0 ? axis + axisNames.length : axis;
  }
}
