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
import io.tensorscope.internal.ScopeStack;
import io.tensorscope.internal.ScopeState;
import io.tensorscope.internal.Sources;
import io.tensorscope.internal.StreamReader;
import io.tensorscope.io.TensorFormatException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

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
  private static final String REQUIRED_BYTES = "OnnxModel.requiredBytes";

  /** Pays for the weights, names them in reports, and is the native side's key to the model. */
  private final TensorScope holder;

  private final ScopeState model;
  private final List<TensorSpec> inputs;
  private final List<TensorSpec> outputs;
  private final List<String> inputNames;
  private final List<String> outputNames;

  private OnnxModel(TensorScope holder) {
    this.holder = holder;
    model = Access.INSTANCE.state(holder);
    inputs = describe(false);
    outputs = describe(true);
    inputNames = inputs.stream().map(TensorSpec::name).toList();
    outputNames = outputs.stream().map(TensorSpec::name).toList();
  }

  /**
   * Loads a file. External data is read from the file's folder, and may not lie outside it.
   *
   * @throws TensorFormatException if the file is corrupt, or uses operators or dtypes that are not
   *     supported, all of which the message lists
   * @throws TensorOutOfMemoryException if the weights do not fit the process limit
   */
  public static OnnxModel load(Path path) throws IOException {
    String name = String.valueOf(Arguments.present(LOAD, "path", path).getFileName());
    return Sources.needsStream(path)
        ? Sources.stream(path, OnnxModel::read)
        : hold(name, () -> ModelFileCalls.loadModel(LOAD, path));
  }

  /**
   * Loads the rest of a stream, as {@link #load(Path)} does a file, and leaves it open. A model
   * with external data needs a path.
   */
  public static OnnxModel load(InputStream stream) throws IOException {
    return read(Sources.STREAM, stream);
  }

  private static OnnxModel read(String name, InputStream stream) throws IOException {
    return hold("from " + name, () -> StreamReader.model(LOAD, name, stream));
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
    return inputs;
  }

  /** Returns what {@link #run} gives, in the model's order. */
  public List<TensorSpec> outputs() {
    return outputs;
  }

  /** Returns the names of {@link #inputs}. */
  public List<String> inputNames() {
    return inputNames;
  }

  /** Returns the names of {@link #outputs}. */
  public List<String> outputNames() {
    return outputNames;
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
    Tensor[] arguments = inOrder(RUN, inputs).toArray(new Tensor[0]);
    ScopeStack.checkInterrupt(RUN);
    Tensor[] results = ModelCalls.runModel(RUN, model, arguments);
    try {
      Map<String, Tensor> named = new LinkedHashMap<>();
      for (int i = 0; i < results.length; i++) {
        // A file may list an output twice.
        if (named.putIfAbsent(outputNames.get(i), results[i]) != null) {
          results[i].close();
        }
      }
      return named;
    } catch (VirtualMachineError heapOrStackFull) {
      for (Tensor result : results) {
        result.close();
      }
      throw heapOrStackFull;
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
    LongStream.Builder encoded = LongStream.builder();
    for (Shape shape : inOrder(REQUIRED_BYTES, shapes)) {
      encoded.add(shape.rank());
      LongStream.of(shape.toArray()).forEach(encoded);
    }
    long[] ranksAndLengths = encoded.build().toArray();
    // The model pays for the working out, so that a caller who has no room can still ask.
    return holder.callInside(
        () -> ModelCalls.requiredBytes(REQUIRED_BYTES, model, ranksAndLengths));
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
    return holder.name() + " " + inputs + " -> " + outputs;
  }

  private List<TensorSpec> describe(boolean isOutput) {
    return IntStream.range(0, ModelCalls.portCount(model, isOutput))
        .mapToObj(index -> new TensorSpec(model, isOutput, index))
        .toList();
  }

  private <T> List<T> inOrder(String op, Map<String, T> given) {
    Arguments.present(op, "the map", given);
    if (isClosed()) {
      throw new TensorClosedException(op + ": " + holder.name() + " is closed");
    }
    List<T> values = new ArrayList<>(inputs.size());
    for (TensorSpec input : inputs) {
      T value = given.get(input.name());
      if (value == null) {
        throw new IllegalArgumentException(
            "%s: input \"%s\", which must be %s, is missing from %s"
                .formatted(op, input.name(), input.type(), given.keySet()));
      }
      values.add(value);
    }
    if (given.size() > values.size()) {
      List<String> unknown = new ArrayList<>(given.keySet());
      unknown.removeAll(inputNames);
      throw new IllegalArgumentException(
          op + ": the model has no inputs " + unknown + "; it takes " + inputs);
    }
    return values;
  }
}
