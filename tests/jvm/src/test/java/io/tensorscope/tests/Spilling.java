package io.tensorscope.tests;

import static io.tensorscope.DType.INT64;

import io.tensorscope.ScopeOptions;
import io.tensorscope.Tensor;
import io.tensorscope.TensorMemory;
import io.tensorscope.TensorOutOfMemoryException;
import io.tensorscope.TensorScope;
import java.nio.file.Path;

/** Computes with 600 MiB of tensors, and then fills the disk. It takes the folders to spill to. */
final class Spilling {
  static final long LENGTH = (100L << 20) / Long.BYTES;

  public static void main(String[] folders) {
    for (String folder : folders) {
      try (TensorScope scope =
          TensorScope.open(ScopeOptions.named("big").spillTo(Path.of(folder)))) {
        compute();
      } catch (IllegalArgumentException unfit) {
        System.out.println(unfit.getMessage());
      } catch (TensorOutOfMemoryException refusal) {
        System.out.println(refusal.limitKind() + " refused " + refusal.getMessage());
      }
    }
    System.out.println(TensorMemory.spilledBytes() + " bytes are left on disk");
  }

  private static void compute() {
    Tensor count = Tensor.ones(INT64, LENGTH).cumulativeSum();
    Tensor sevenfold = count.add(count).add(count.flip()).subtract(count).add(LENGTH * 6 - 1);
    System.out.println(
        (TensorMemory.usedBytes() + TensorMemory.spilledBytes() >> 20) + " MiB held");
    System.out.println("the sum is " + sevenfold.sum().getLong());
    for (int i = 0; i < 100; i++) {
      Tensor.zeros(INT64, LENGTH);
    }
  }
}
