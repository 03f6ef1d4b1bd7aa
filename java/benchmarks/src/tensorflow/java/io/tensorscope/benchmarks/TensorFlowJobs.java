package io.tensorscope.benchmarks;

import io.tensorscope.DType;
import io.tensorscope.Tensor;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.tensorflow.Graph;
import org.tensorflow.Operand;
import org.tensorflow.Result;
import org.tensorflow.Session;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.ndarray.buffer.DataBuffers;
import org.tensorflow.op.Ops;
import org.tensorflow.op.core.Placeholder;
import org.tensorflow.op.nn.Conv2d;
import org.tensorflow.proto.ConfigProto;
import org.tensorflow.types.TFloat32;
import org.tensorflow.types.TFloat64;
import org.tensorflow.types.TInt64;
import org.tensorflow.types.family.TNumber;

/**
 * TensorFlow Java. A job is a graph that is built once: that lets it fuse ops and free each result,
 * which an eager session keeps until it closes.
 */
final class TensorFlowJobs implements Library<Result> {
  private final Graph graph = new Graph();
  private final Ops tf = Ops.create(graph);
  private final Map<Operand<?>, TNumber> feeds = new HashMap<>();
  private Session session;

  @Override
  public Callable<Result> prepare(String job, Inputs in) {
    Operand<?> output = output(job, in);
    // One op at a time, on the caller's thread, which saves a small job a hand-over.
    ConfigProto config =
        ConfigProto.newBuilder()
            .setIntraOpParallelismThreads(Library.threads())
            .setInterOpParallelismThreads(-1)
            .build();
    session = new Session(graph, config);
    return () -> {
      Session.Runner runner = session.runner();
      feeds.forEach(runner::feed);
      return runner.fetch(output).run();
    };
  }

  private Operand<?> output(String job, Inputs in) {
    return switch (job) {
      case "add" -> tf.math.add(fed(in.a()), fed(in.b()));
      case "exp" -> tf.math.exp(fed(in.a()));
      case "tanh" -> tf.math.tanh(fed(in.a()));
      case "sum" -> tf.sum(fed(in.a()), tf.array(0, 1));
      case "sum_axis_0" -> tf.sum(fed(in.a()), tf.constant(0));
      case "sum_axis_1" -> tf.sum(fed(in.a()), tf.constant(1));
      case "argmax" -> tf.math.argMax(tf.reshape(fed(in.a()), tf.array(-1)), tf.constant(0));
      case "argmax_axis_1" -> tf.math.argMax(fed(in.a()), tf.constant(1));
      case "transposed_copy" -> tf.linalg.transpose(fed(in.a()), tf.array(1, 0));
      case "matmul" -> tf.linalg.matMul(fed(in.a()), fed(in.b()));
      case "top_10" -> tf.nn.topK(fed(in.a()), tf.constant(10), TInt64.class).indices();
      case "softmax" -> tf.nn.softmax(fed(in.a()));
      case "conv_stride_2" -> convolution(in, 2, 3);
      case "conv_stride_1" -> convolution(in, 1, 1);
      default -> throw new IllegalArgumentException("TensorFlowJobs.java has no job " + job);
    };
  }

  @Override
  public void free(Result result) {
    result.close();
  }

  @Override
  public Tensor export(Result result) {
    org.tensorflow.Tensor output = result.get(0);
    byte[] bytes = new byte[Math.toIntExact(output.numBytes())];
    output.asRawTensor().data().read(bytes);
    DType dtype =
        switch (output.dataType()) {
          case DT_FLOAT -> DType.FLOAT32;
          case DT_DOUBLE -> DType.FLOAT64;
          case DT_INT64 -> DType.INT64;
          default -> throw new IllegalArgumentException("a result of " + output.dataType());
        };
    Tensor copy = Tensor.of(bytes, dtype, io.tensorscope.Shape.of(output.shape().asArray()));
    boolean isImage = copy.shape().rank() == 4;
    return isImage ? copy.permuteDims(0, 3, 1, 2) : copy;
  }

  @Override
  public void release() {
    session.close();
    feeds.values().forEach(TNumber::close);
    graph.close();
  }

  /** With channels last, as TensorFlow keeps images, and with the weights as constants. */
  private Operand<?> convolution(Inputs in, long stride, long padding) {
    Operand<TNumber> sums =
        tf.nn.conv2d(
            fed(in.a().permuteDims(0, 2, 3, 1)),
            constant(in.b().permuteDims(2, 3, 1, 0)),
            List.of(1L, stride, stride, 1L),
            "EXPLICIT",
            Conv2d.explicitPaddings(0L, 0L, padding, padding, padding, padding, 0L, 0L));
    return tf.nn.biasAdd(sums, constant(in.c()));
  }

  /** An operand that is fed in each call, since a job on constants would be folded away. */
  @SuppressWarnings("unchecked")
  private Operand<TNumber> fed(Tensor tensor) {
    TNumber value = value(tensor);
    Operand<?> placeholder = tf.placeholder(value.type(), Placeholder.shape(value.shape()));
    feeds.put(placeholder, value);
    return (Operand<TNumber>) placeholder;
  }

  private Operand<TNumber> constant(Tensor tensor) {
    try (TNumber value = value(tensor)) {
      return tf.constantOf(value);
    }
  }

  private static TNumber value(Tensor tensor) {
    Shape shape = Shape.of(tensor.shape().toArray());
    return tensor.dtype() == DType.FLOAT64
        ? TFloat64.tensorOf(shape, DataBuffers.of(tensor.toDoubleArray()))
        : TFloat32.tensorOf(shape, DataBuffers.of(tensor.toFloatArray()));
  }
}
