package io.tensorscope.benchmarks;

import io.tensorscope.DType;
import io.tensorscope.Shape;
import io.tensorscope.Tensor;
import java.util.concurrent.Callable;
import org.nd4j.enums.WeightsFormat;
import org.nd4j.linalg.api.memory.MemoryWorkspace;
import org.nd4j.linalg.api.memory.conf.WorkspaceConfiguration;
import org.nd4j.linalg.api.memory.enums.LearningPolicy;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.DynamicCustomOp;
import org.nd4j.linalg.api.ops.impl.layers.convolution.config.Conv2DConfig;
import org.nd4j.linalg.api.ops.impl.transforms.custom.LayerNorm;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.ops.transforms.Transforms;

/** ND4J. Each call runs in a workspace, its way to reuse memory in a loop. */
final class Nd4jJobs implements Library<INDArray> {
  private static final WorkspaceConfiguration SIZED_BY_FIRST_CALL =
      WorkspaceConfiguration.builder().policyLearning(LearningPolicy.FIRST_LOOP).build();

  private MemoryWorkspace workspace;

  @Override
  public Callable<INDArray> prepare(String job, Inputs in) {
    Nd4j.getEnvironment().setMaxThreads(Library.threads());
    Nd4j.getEnvironment().setMaxMasterThreads(Library.threads());
    Nd4j.getMemoryManager().togglePeriodicGc(false);
    Callable<INDArray> call = call(job, array(in.a()), array(in.b()), array(in.c()));
    return () -> {
      workspace = Nd4j.getWorkspaceManager().getAndActivateWorkspace(SIZED_BY_FIRST_CALL, "call");
      return call.call();
    };
  }

  private static Callable<INDArray> call(String job, INDArray a, INDArray b, INDArray c) {
    return switch (job) {
      case "add" -> () -> a.add(b);
      case "exp" -> () -> Transforms.exp(a);
      case "tanh" -> () -> Transforms.tanh(a);
      case "sum" -> a::sum;
      case "sum_axis_0" -> () -> a.sum(0);
      case "sum_axis_1" -> () -> a.sum(1);
      case "argmax" -> a::argMax;
      case "argmax_axis_1" -> () -> a.argMax(1);
      case "transposed_copy" -> () -> a.transpose().dup('c');
      case "matmul" -> () -> a.mmul(b);
      case "top_10" -> () -> topIndices(a, 10);
      case "sort" -> () -> Nd4j.sort(a.dup(), true);
      case "softmax" -> () -> Nd4j.nn().softmax(a, -1);
      // Nd4j.nn().layerNorm mistakes the bias for the result.
      case "layer_norm" -> () -> Nd4j.exec(new LayerNorm(a, b, c, a.ulike(), false, 1))[0];
      case "conv_stride_2" -> convolution(a, b, c, 2, 3);
      case "conv_stride_1" -> convolution(a, b, c, 1, 1);
      default -> throw new IllegalArgumentException("Nd4jJobs.java has no job " + job);
    };
  }

  @Override
  public void free(INDArray result) {
    workspace.close();
  }

  @Override
  public Tensor export(INDArray result) {
    INDArray flat = result.dup('c').reshape(result.length());
    Shape shape = Shape.of(result.shape());
    return switch (result.dataType()) {
      case FLOAT -> Tensor.of(flat.data().asFloat(), shape);
      case DOUBLE -> Tensor.of(flat.data().asDouble(), shape);
      default -> Tensor.of(flat.toLongVector(), shape);
    };
  }

  /** The inputs are left to the collector. */
  @Override
  public void release() {
    Nd4j.getWorkspaceManager().destroyAllWorkspacesForCurrentThread();
  }

  private static INDArray array(Tensor tensor) {
    if (tensor == null) {
      return null;
    }
    INDArray flat =
        tensor.dtype() == DType.FLOAT64
            ? Nd4j.createFromArray(tensor.toDoubleArray())
            : Nd4j.createFromArray(tensor.toFloatArray());
    return flat.reshape(tensor.shape().toArray());
  }

  /**
   * {@code Nd4j.nn().topK} gives the op its arguments in the wrong order, and so gets one value.
   */
  private static INDArray topIndices(INDArray vector, int k) {
    var op = DynamicCustomOp.builder("top_k").addInputs(vector).addIntegerArguments(k);
    return Nd4j.exec(op.addBooleanArguments(true).build())[1];
  }

  private static Callable<INDArray> convolution(
      INDArray image, INDArray weights, INDArray bias, int stride, int padding) {
    Conv2DConfig config =
        Conv2DConfig.builder()
            .kH(weights.size(2))
            .kW(weights.size(3))
            .sH(stride)
            .sW(stride)
            .pH(padding)
            .pW(padding)
            .weightsFormat(WeightsFormat.OIYX)
            .build();
    return () -> Nd4j.cnn().conv2d(image, weights, bias, config);
  }
}
