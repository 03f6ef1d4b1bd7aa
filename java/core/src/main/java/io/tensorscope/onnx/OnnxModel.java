package io.tensorscope.onnx;

import io.tensorscope.Shape;
import io.tensorscope.Tensor;
import io.tensorscope.TensorClosedException;
import io.tensorscope.TensorInterruptedException;
import io.tensorscope.TensorOutOfMemoryException;
import io.tensorscope.TensorScope;
import io.tensorscope.internal.Access;
import io.tensorscope.internal.Arguments;
import io.tensorscope.internal.ModelCalls;
import io.tensorscope.internal.ModelFileCalls;
import io.tensorscope.internal.ModelResults;
import io.tensorscope.internal.ScopeStack;
import io.tensorscope.internal.ScopeState;
import io.tensorscope.internal.Sources;
import io.tensorscope.internal.StreamReader;
import io.tensorscope.io.TensorFormatException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;

/**
 * An ONNX model, ready to run on any number of threads at once.
 *
 * <pre>{@code
 * try (TensorScope request = TensorScope.open("request", 64L << 20)) {
 *   Tensor pixels = Tensor.of(values, 1, 3, 224, 224);
 *   return model.run(Map.of("pixels", pixels)).get("logits").toFloatArray();
 * }
 * }</pre>
 *
 * <p>A model owns its weights. They count against the process limit and against no scope, whichever
 * was current at loading, and are freed by {@link #close} or when the model becomes unreachable.
 * The scratch and outputs of a run are charged to the caller's current scope.
 */
public final class OnnxModel implements AutoCloseable {
  private static final String LOAD = "OnnxModel.load";
  private static final String RUN = "OnnxModel.run";
  private static final String RUN_VALUES = "OnnxModel.runValues";
  private static final String METADATA = "OnnxModel.metadata";
  private static final String REQUIRED_BYTES = "OnnxModel.requiredBytes";

  /** Pays for the weights, names them in reports, and is the native side's key to the model. */
  private final TensorScope holder;

  private final ScopeState model;
  private final Signature signature;

  private OnnxModel(TensorScope holder) {
    this.holder = holder;
    model = Access.INSTANCE.state(holder);
    signature = new Signature(model);
  }

  /**
   * Loads a file. External data is read from the file's folder, and may not lie outside it.
   *
   * @throws TensorFormatException if the file is corrupt, or uses operators or dtypes that are not
   *     supported, all of which the message lists
   * @throws TensorOutOfMemoryException if the weights do not fit the process limit
   */
  public static OnnxModel load(Path path) throws IOException {
    return load(path, LoadOptions.defaults());
  }

  /** As {@link #load(Path)}, with options. */
  public static OnnxModel load(Path path, LoadOptions options) throws IOException {
    String name = String.valueOf(Arguments.present(LOAD, "path", path).getFileName());
    boolean freezes = Arguments.present(LOAD, "options", options).freezesInitializers;
    if (!Sources.needsStream(path)) {
      return hold(name, () -> ModelFileCalls.loadModel(LOAD, path, options.mapsWeights, freezes));
    }
    // A pipe has no folder of its own.
    Path file = Files.isRegularFile(path) ? path : null;
    return Sources.stream(path, (source, stream) -> read(source, stream, file, options));
  }

  /**
   * Loads the rest of a stream, as {@link #load(Path)} does a file, and leaves it open. A model
   * with external data needs a path.
   */
  public static OnnxModel load(InputStream stream) throws IOException {
    return load(stream, LoadOptions.defaults());
  }

  /** As {@link #load(InputStream)}, with options. */
  public static OnnxModel load(InputStream stream, LoadOptions options) throws IOException {
    return read(Sources.STREAM, stream, null, Arguments.present(LOAD, "options", options));
  }

  private static OnnxModel read(String name, InputStream stream, Path file, LoadOptions options)
      throws IOException {
    boolean freezes = options.freezesInitializers;
    return hold("from " + name, () -> StreamReader.model(LOAD, name, stream, file, freezes));
  }

  private static OnnxModel hold(String name, TensorScope.Action<IOException> loader)
      throws IOException {
    TensorScope holder = TensorScope.create("model " + name);
    try {
      holder.runInside(loader);
      return new OnnxModel(holder);
    } catch (Throwable failure) {
      holder.close();
      throw failure;
    }
  }

  /** Returns what {@link #run} takes, in the model's order. Weights are not among them. */
  public List<TensorSpec> inputs() {
    return signature.inputs;
  }

  /**
   * Returns the initializers that the file also lists as inputs. A run may take a tensor for any of
   * them, in place of the file's.
   */
  public List<TensorSpec> overridableInputs() {
    return signature.overridable;
  }

  /** Returns what {@link #run} gives, in the model's order. */
  public List<TensorSpec> outputs() {
    return signature.outputs;
  }

  /** Returns the names of {@link #inputs}. */
  public List<String> inputNames() {
    return signature.inputNames;
  }

  /** Returns the names of {@link #outputs}. */
  public List<String> outputNames() {
    return signature.outputNames;
  }

  /**
   * Computes the outputs. They are new row-major tensors in the current scope, and share memory
   * with nothing. The inputs are not changed, and a run that fails leaves nothing behind.
   *
   * @param inputs a tensor for each of {@link #inputNames}, of the dtype and shape declared for it
   * @return the outputs by name, in the model's order
   * @throws IllegalArgumentException if an input is missing, unknown or misshapen
   * @throws TensorOutOfMemoryException if memory is refused; the message names the node
   * @throws TensorInterruptedException if the thread is interrupted, in any scope
   * @throws TensorClosedException if the model or an input is closed, or the current scope is
   *     closed before the run ends
   */
  public Map<String, Tensor> run(Map<String, Tensor> inputs) {
    return run(inputs, RunOptions.defaults());
  }

  /**
   * As {@link #run(Map)}, with options.
   *
   * @throws IllegalArgumentException also if an output that is wanted is no tensor of numbers
   */
  public Map<String, Tensor> run(Map<String, Tensor> inputs, RunOptions options) {
    return execute(RUN, inputs, options, OnnxModel::tensorOutput);
  }

  private static Tensor tensorOutput(TensorSpec output, OnnxValue value) {
    if (value instanceof OnnxValue.Numbers numbers) {
      return numbers.tensor();
    }
    throw new IllegalArgumentException(
        "%s: output \"%s\" is no tensor of numbers; call runValues, or leave it out by RunOptions.outputs"
            .formatted(RUN, output.name()));
  }

  /** As {@link #run(Map)}, for a model that takes or gives strings, sequences or maps. */
  public Map<String, OnnxValue> runValues(Map<String, ? extends OnnxValue> inputs) {
    return runValues(inputs, RunOptions.defaults());
  }

  /** As {@link #runValues(Map)}, with options. */
  public Map<String, OnnxValue> runValues(
      Map<String, ? extends OnnxValue> inputs, RunOptions options) {
    return execute(RUN_VALUES, inputs, options, (output, value) -> value);
  }

  private <T> Map<String, T> execute(
      String op,
      Map<String, ?> inputs,
      RunOptions options,
      BiFunction<TensorSpec, OnnxValue, T> convert) {
    ModelRequest request = request(op, inputs, options);
    ScopeStack.checkInterrupt(op);
    ModelResults results =
        options.profileListener == null ? call(op, request) : profile(op, request);
    Map<String, T> named;
    try {
      named = new LinkedHashMap<>();
      for (int i = 0; i < results.values.size(); i++) {
        if (signature.wants(i, options)) {
          TensorSpec output = signature.outputs.get(i);
          named.put(output.name(), convert.apply(output, results.values.get(i)));
        }
      }
      if (options.profileListener != null) {
        options.profileListener.accept(results.profile);
      }
    } catch (Throwable failure) {
      results.tensors.forEach(Tensor::close);
      throw failure;
    }
    request.givenUp.forEach(Tensor::close);
    return named;
  }

  private ModelResults call(String op, ModelRequest request) {
    return ModelCalls.runModel(op, model, request.outline(), request.tensors(), request.strings);
  }

  /** In a scope of its own, whose peak the run may restart at each node. */
  private ModelResults profile(String op, ModelRequest request) {
    try (TensorScope measured = TensorScope.open("profiled run")) {
      ModelResults results = call(op, request);
      results.tensors.forEach(Tensor::moveToParent);
      return results;
    }
  }

  /**
   * Returns the memory that a run on inputs of these shapes needs, without running it. A scope with
   * this many bytes left under its limit is enough.
   *
   * <p>The figure counts scratch and outputs, but not weights or inputs. It is for row-major
   * inputs: a transposed or sliced one may need room for a copy too.
   *
   * @param shapes a shape for each of {@link #inputNames}
   * @throws IllegalArgumentException if a shape is missing, unknown or not one that the model takes
   * @throws IllegalStateException if sizes depend on the data, as those of {@code NonZero} do; the
   *     message names the node
   */
  public long requiredBytes(Map<String, Shape> shapes) {
    return requiredBytes(shapes, RunOptions.defaults());
  }

  /** As {@link #requiredBytes(Map)}, for a run with options. */
  public long requiredBytes(Map<String, Shape> shapes, RunOptions options) {
    return requiredBytes(shapes, Map.of(), options);
  }

  /**
   * As {@link #requiredBytes(Map, RunOptions)}, with the values of small inputs that decide sizes
   * or branches, such as {@code use_cache_branch}. The figure holds only for those values.
   *
   * @param values tensors in place of some of the shapes
   */
  public long requiredBytes(
      Map<String, Shape> shapes, Map<String, Tensor> values, RunOptions options) {
    Map<String, Object> known =
        new LinkedHashMap<>(Arguments.present(REQUIRED_BYTES, "the map", shapes));
    known.putAll(Arguments.present(REQUIRED_BYTES, "values", values));
    ModelRequest request = request(REQUIRED_BYTES, known, options);
    // The model pays for the working out, so that a caller who has no room can still ask.
    return holder.callInside(
        () ->
            ModelCalls.requiredBytes(REQUIRED_BYTES, model, request.outline(), request.tensors()));
  }

  /**
   * Returns the keys and values that the file's author stored in it, such as class names, in the
   * file's order. Each call makes a new map.
   *
   * @throws TensorClosedException if the model is closed
   */
  public Map<String, String> metadata() {
    requireOpen(METADATA);
    return ModelCalls.metadata(METADATA, model);
  }

  /** Returns the memory that the weights and the graph take, which is zero once they are closed. */
  public long usedBytes() {
    return holder.usedBytes();
  }

  /** Returns whether {@link #close} has been called. */
  public boolean isClosed() {
    return holder.isClosed();
  }

  /**
   * Frees the weights, as soon as the runs in progress have finished. It does not wait for those or
   * disturb them, and outputs stay valid. Closing again, from any thread, does nothing.
   */
  @Override
  public void close() {
    holder.close();
  }

  /** Returns the model's name, inputs and outputs. */
  @Override
  public String toString() {
    return holder.name() + " " + inputs() + " -> " + outputs();
  }

  private ModelRequest request(String op, Map<String, ?> given, RunOptions options) {
    Arguments.present(op, "the map", given);
    requireOpen(op);
    return new ModelRequest(op, signature, given, Arguments.present(op, "options", options));
  }

  private void requireOpen(String op) {
    if (isClosed()) {
      throw new TensorClosedException(op + ": " + holder.name() + " is closed");
    }
  }
}
