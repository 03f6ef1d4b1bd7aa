package io.tensorscope.io;

import io.tensorscope.Tensor;
import io.tensorscope.internal.Arguments;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The names and tensors of a map that is to be written, taken in one pass so that they match. */
final class Entries {
  private final List<String> names = new ArrayList<>();
  private final List<Tensor> tensors = new ArrayList<>();

  Entries(String op, Map<String, Tensor> map) {
    for (Map.Entry<String, Tensor> entry : Arguments.present(op, "tensors", map).entrySet()) {
      names.add(entry.getKey());
      tensors.add(entry.getValue());
    }
  }

  List<String> names() {
    return names;
  }

  Tensor[] tensors() {
    return tensors.toArray(new Tensor[0]);
  }
}
