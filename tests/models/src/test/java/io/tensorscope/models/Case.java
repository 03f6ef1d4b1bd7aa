package io.tensorscope.models;

import static io.tensorscope.DType.FLOAT64;

import io.tensorscope.Shape;
import io.tensorscope.Tensor;
import io.tensorscope.io.Npz;
import io.tensorscope.onnx.OnnxModel;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/** Inputs to a model and ONNX Runtime's outputs, from {@code expect.py}, in the current scope. */
record Case(Map<String, Tensor> inputs, Map<String, Tensor> expected) {
  static final String PROPERTY = "tensorscope.test.models";
  static final Path FOLDER = Path.of(System.getProperty(PROPERTY));

  static OnnxModel load(String model) throws IOException {
    return OnnxModel.load(FOLDER.resolve(model + ".onnx"));
  }

  static Case read(OnnxModel loaded, String model, String name) throws IOException {
    Map<String, Tensor> inputs =
        new HashMap<>(Npz.read(FOLDER.resolve(model + "." + name + ".npz")));
    Map<String, Tensor> expected = new HashMap<>();
    loaded.outputNames().forEach(output -> expected.put(output, inputs.remove(output)));
    return new Case(inputs, expected);
  }

  Map<String, Shape> shapes() {
    Map<String, Shape> shapes = new HashMap<>();
    inputs.forEach((name, input) -> shapes.put(name, input.shape()));
    return shapes;
  }

  /** The greatest difference from what is expected, or NaN if there is one. */
  double error(Map<String, Tensor> outputs) {
    double worst = 0;
    for (String name : expected.keySet()) {
      Tensor difference = compared(outputs, name).subtract(compared(expected, name));
      worst = Math.max(worst, difference.abs().max().getDouble());
    }
    return worst;
  }

  /** The least cosine between an output and what is expected. */
  double cosine(Map<String, Tensor> outputs) {
    double least = 1;
    for (String name : expected.keySet()) {
      Tensor a = compared(outputs, name);
      Tensor b = compared(expected, name);
      double norms = Math.sqrt(a.square().sum().getDouble() * b.square().sum().getDouble());
      least = Math.min(least, a.multiply(b).sum().getDouble() / norms);
    }
    return least;
  }

  /**
   * An output with zeros for padding. The values there mean nothing, and ONNX Runtime's own move by
   * over 1e-4 when its optimiser is turned off.
   */
  private Tensor compared(Map<String, Tensor> outputs, String name) {
    Tensor output = outputs.get(name).astype(FLOAT64);
    if (!output.shape().equals(expected.get(name).shape())) {
      throw new AssertionError(name + " is " + output.shape());
    }
    Tensor mask = inputs.get("attention_mask");
    return mask == null ? output : output.multiply(mask.expandDims(-1));
  }
}
