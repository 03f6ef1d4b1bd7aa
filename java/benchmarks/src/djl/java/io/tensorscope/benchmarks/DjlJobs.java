package io.tensorscope.benchmarks;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.convolutional.Conv2d;
import ai.djl.nn.norm.LayerNorm;
import io.tensorscope.DType;
import io.tensorscope.Tensor;
import java.util.concurrent.Callable;

/** DJL on its PyTorch engine. Each result is closed, which frees it at once. */
final class DjlJobs implements Library<NDArray> {
  private final NDManager manager = NDManager.newBaseManager();

  @Override
  public Callable<NDArray> prepare(String job, Inputs in) {
    NDArray a = array(in.a());
    NDArray b = array(in.b());
    NDArray c = array(in.c());
    return switch (job) {
      case "add" -> () -> a.add(b);
      case "exp" -> a::exp;
      case "tanh" -> a::tanh;
      case "sum" -> a::sum;
      case "sum_axis_0" -> () -> a.sum(new int[] {0});
      case "sum_axis_1" -> () -> a.sum(new int[] {1});
      case "argmax" -> a::argMax;
      case "argmax_axis_1" -> () -> a.argMax(1);
      case "transposed_copy" -> () -> transposedCopy(a);
      case "matmul" -> () -> a.matMul(b);
      case "top_10" -> () -> indices(a.topK(10, 0));
      case "sort" -> a::sort;
      case "softmax" -> () -> a.softmax(-1);
      case "layer_norm" -> () -> LayerNorm.layerNorm(a, b.getShape(), b, c, 1e-5f).head();
      case "conv_stride_2" -> () -> Conv2d.conv2d(a, b, c, square(2), square(3)).head();
      case "conv_stride_1" -> () -> Conv2d.conv2d(a, b, c, square(1), square(1)).head();
      default -> throw new IllegalArgumentException("DjlJobs.java has no job " + job);
    };
  }

  @Override
  public void free(NDArray result) {
    result.close();
  }

  @Override
  public Tensor export(NDArray result) {
    DType dtype = DType.valueOf(result.getDataType().name());
    long[] shape = result.getShape().getShape();
    return Tensor.of(result.toByteBuffer(), dtype, io.tensorscope.Shape.of(shape));
  }

  @Override
  public void release() {
    manager.close();
  }

  private NDArray array(Tensor tensor) {
    if (tensor == null) {
      return null;
    }
    Shape shape = new Shape(tensor.shape().toArray());
    // The copy is in PyTorch's own memory, which is aligned as a direct buffer's is not.
    try (NDArray buffered =
        tensor.dtype() == DType.FLOAT64
            ? manager.create(tensor.toDoubleArray(), shape)
            : manager.create(tensor.toFloatArray(), shape)) {
      return buffered.duplicate();
    }
  }

  /** DJL has no {@code contiguous}, and {@code duplicate} keeps strides, but flattening copies. */
  private static NDArray transposedCopy(NDArray matrix) {
    try (NDArray view = matrix.transpose();
        NDArray flat = view.flatten()) {
      return flat.reshape(view.getShape());
    }
  }

  private static NDArray indices(NDList valuesAndIndices) {
    valuesAndIndices.get(0).close();
    return valuesAndIndices.get(1);
  }

  private static Shape square(int side) {
    return new Shape(side, side);
  }
}
