package io.tensorscope.benchmarks;

import ai.onnxruntime.OnnxTensor;
import ai.onnxruntime.OrtEnvironment;
import ai.onnxruntime.OrtException;
import ai.onnxruntime.OrtSession;
import ai.onnxruntime.OrtSession.Result;
import ai.onnxruntime.OrtSession.SessionOptions;
import io.tensorscope.Shape;
import io.tensorscope.Tensor;
import java.io.IOException;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.LongBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;

/**
 * ONNX Runtime's jar. Every job is a model: the same one that it gets in Python. Inputs and results
 * stay in native memory.
 */
final class OnnxRuntimeJobs implements Library<Result> {
  private final OrtEnvironment environment = OrtEnvironment.getEnvironment();
  private final SessionOptions options = new SessionOptions();
  private final Map<String, OnnxTensor> feeds = new HashMap<>();
  private OrtSession session;

  @Override
  public Callable<Result> prepare(String job, Inputs in) throws IOException, OrtException {
    options.setIntraOpNumThreads(Library.threads());
    session = environment.createSession(in.model().toString(), options);
    for (String name : session.getInputNames()) {
      feeds.put(name, value(in.operands().get(feeds.size())));
    }
    Set<String> first = Set.of(session.getOutputNames().iterator().next());
    return () -> session.run(feeds, first);
  }

  @Override
  public void free(Result result) {
    result.close();
  }

  @Override
  public Tensor export(Result result) {
    OnnxTensor output = (OnnxTensor) result.get(0);
    Shape shape = Shape.of(output.getInfo().getShape());
    return switch (output.getInfo().type) {
      case FLOAT -> Tensor.of(output.getFloatBuffer().array(), shape);
      case DOUBLE -> Tensor.of(output.getDoubleBuffer().array(), shape);
      case INT64 -> Tensor.of(output.getLongBuffer().array(), shape);
      default -> throw new IllegalArgumentException("a result of " + output.getInfo());
    };
  }

  @Override
  public void release() throws OrtException {
    feeds.values().forEach(OnnxTensor::close);
    session.close();
    options.close();
  }

  private OnnxTensor value(Tensor x) throws OrtException {
    long[] shape = x.shape().toArray();
    return switch (x.dtype()) {
      case FLOAT32 ->
          OnnxTensor.createTensor(environment, FloatBuffer.wrap(x.toFloatArray()), shape);
      case FLOAT64 ->
          OnnxTensor.createTensor(environment, DoubleBuffer.wrap(x.toDoubleArray()), shape);
      case INT64 -> OnnxTensor.createTensor(environment, LongBuffer.wrap(x.toLongArray()), shape);
      default -> throw new IllegalArgumentException("an input of " + x.dtype());
    };
  }
}
