package io.tensorscope.benchmarks;

import static org.jetbrains.kotlinx.multik.ndarray.operations.IteratingNDArrayKt.sorted;
import static org.jetbrains.kotlinx.multik.ndarray.operations._ArithmeticNDArrayKt.plus;

import io.tensorscope.DType;
import io.tensorscope.Tensor;
import java.util.Arrays;
import java.util.concurrent.Callable;
import org.jetbrains.kotlinx.multik.api.ConstructorsKt;
import org.jetbrains.kotlinx.multik.api.Multik;
import org.jetbrains.kotlinx.multik.api.linalg.LinAlgEx;
import org.jetbrains.kotlinx.multik.api.math.Math;
import org.jetbrains.kotlinx.multik.ndarray.data.D1;
import org.jetbrains.kotlinx.multik.ndarray.data.D2;
import org.jetbrains.kotlinx.multik.ndarray.data.NDArray;

/**
 * Multik on its default engine, through the functions that its Kotlin operators compile to. Its
 * arrays are on the heap, so the collector frees them.
 */
final class MultikJobs implements Library<Object> {
  private final Math math = Multik.INSTANCE.getMath();
  private final LinAlgEx linalg = Multik.INSTANCE.getLinalg().getLinAlgEx();

  @Override
  public Callable<Object> prepare(String job, Inputs in) {
    if (in.a().dtype() == DType.FLOAT64 && job.equals("matmul")) {
      return product(doubleMatrix(in.a()), doubleMatrix(in.b()));
    }
    return in.a().shape().rank() == 1 ? onVectors(job, in) : onMatrices(job, in);
  }

  private Callable<Object> onVectors(String job, Inputs in) {
    NDArray<Float, D1> a = vector(in.a());
    NDArray<Float, D1> b = in.b() == null ? null : vector(in.b());
    return switch (job) {
      case "add" -> () -> plus(a, b);
      case "exp" -> () -> math.getMathEx().expF(a);
      case "sort" -> () -> sorted(a);
      default -> throw new IllegalArgumentException("MultikJobs.java has no vector job " + job);
    };
  }

  private Callable<Object> onMatrices(String job, Inputs in) {
    NDArray<Float, D2> a = matrix(in.a());
    return switch (job) {
      case "sum" -> () -> math.sum(a);
      case "sum_axis_0" -> () -> math.sumD2(a, 0);
      case "sum_axis_1" -> () -> math.sumD2(a, 1);
      case "argmax" -> () -> math.argMax(a);
      case "argmax_axis_1" -> () -> math.argMaxD2(a, 1);
      case "transposed_copy" -> () -> a.transpose().deepCopy();
      case "matmul" -> product(a, matrix(in.b()));
      default -> throw new IllegalArgumentException("MultikJobs.java has no matrix job " + job);
    };
  }

  private <T extends Number> Callable<Object> product(NDArray<T, D2> a, NDArray<T, D2> b) {
    return () -> linalg.dotMM(a, b);
  }

  @Override
  public void free(Object result) {}

  @Override
  public Tensor export(Object result) {
    if (result instanceof NDArray<?, ?> array) {
      long[] shape = Arrays.stream(array.getShape()).asLongStream().toArray();
      double[] values = new double[array.getSize()];
      var elements = array.iterator();
      Arrays.setAll(values, i -> ((Number) elements.next()).doubleValue());
      return Tensor.of(values, shape).astype(dtypeOf(array.iterator().next()));
    }
    return Tensor.scalar(((Number) result).doubleValue()).astype(dtypeOf(result));
  }

  @Override
  public void release() {}

  private static DType dtypeOf(Object element) {
    if (element instanceof Integer) {
      return DType.INT64;
    }
    return element instanceof Float ? DType.FLOAT32 : DType.FLOAT64;
  }

  private static NDArray<Float, D1> vector(Tensor tensor) {
    return ConstructorsKt.ndarray(Multik.INSTANCE, tensor.toFloatArray());
  }

  private static NDArray<Float, D2> matrix(Tensor tensor) {
    return ConstructorsKt.ndarray(
        Multik.INSTANCE, tensor.toFloatArray(), size(tensor, 0), size(tensor, 1));
  }

  private static NDArray<Double, D2> doubleMatrix(Tensor tensor) {
    return ConstructorsKt.ndarray(
        Multik.INSTANCE, tensor.toDoubleArray(), size(tensor, 0), size(tensor, 1));
  }

  private static int size(Tensor tensor, int axis) {
    return (int) tensor.shape().get(axis);
  }
}
