package io.tensorscope.onnx;

import io.tensorscope.Tensor;
import io.tensorscope.internal.ModelCalls;
import io.tensorscope.internal.PortList;
import io.tensorscope.internal.ScopeState;
import io.tensorscope.onnx.TensorSpec.Kind;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What a model takes and gives, and the check of a run's names against that. */
final class Signature {
  final List<TensorSpec> inputs;
  final List<TensorSpec> overridable;
  final List<TensorSpec> outputs;
  final List<String> inputNames;
  final List<String> outputNames;

  /** Those of the inputs, and then of the overridable initializers. */
  final List<String> acceptedNames;

  private final Set<String> accepted;
  private final Set<String> offered = new HashSet<>();

  /** The outputs that a file lists for a second time. */
  private final BitSet repeats = new BitSet();

  Signature(ScopeState model) {
    inputs = describe(model, PortList.INPUTS);
    overridable = describe(model, PortList.OVERRIDABLE);
    outputs = describe(model, PortList.OUTPUTS);
    inputNames = inputs.stream().map(TensorSpec::name).toList();
    outputNames = outputs.stream().map(TensorSpec::name).toList();
    acceptedNames =
        Stream.concat(inputs.stream(), overridable.stream()).map(TensorSpec::name).toList();
    accepted = new HashSet<>(acceptedNames);
    for (int i = 0; i < outputNames.size(); i++) {
      repeats.set(i, !offered.add(outputNames.get(i)));
    }
  }

  private static List<TensorSpec> describe(ScopeState model, PortList list) {
    return IntStream.range(0, ModelCalls.portCount(model, list))
        .mapToObj(index -> new TensorSpec(model, list, index))
        .toList();
  }

  boolean wants(int output, RunOptions options) {
    return !repeats.get(output) && options.wants(outputNames.get(output));
  }

  /** Refuses unknown names. With only some outputs, the native side finds a missing input. */
  void check(String op, Map<String, ?> given, RunOptions options) {
    for (TensorSpec input : inputs) {
      Object value = given.get(input.name());
      boolean isPlain = input.kind() == Kind.NUMBERS || input.kind() == Kind.UNSTATED;
      String remedy = isPlain ? "" : "; runValues takes it as an OnnxValue";
      if (options.outputs == null && !input.isOptional() && value == null) {
        throw new IllegalArgumentException(
            "%s: input \"%s\", which must be %s, is missing from %s%s"
                .formatted(op, input.name(), input.type, given.keySet(), remedy));
      } else if (!isPlain && value instanceof Tensor) {
        throw new IllegalArgumentException(
            "%s: input \"%s\" must be %s%s".formatted(op, input.name(), input.type, remedy));
      }
    }
    requireKnown(op, given.keySet(), accepted, "inputs %s; it takes %s", inputs);
    requireKnown(op, options.givenUp, accepted, "inputs %s to give up; it takes %s", inputs);
    if (options.outputs != null) {
      requireKnown(op, options.outputs, offered, "outputs %s; it gives %s", outputs);
    }
  }

  private static void requireKnown(
      String op, Collection<String> names, Set<String> known, String what, List<TensorSpec> all) {
    if (!known.containsAll(names)) {
      List<String> unknown = names.stream().filter(name -> !known.contains(name)).toList();
      throw new IllegalArgumentException(op + ": the model has no " + what.formatted(unknown, all));
    }
  }
}
