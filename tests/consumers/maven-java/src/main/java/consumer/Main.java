package consumer;

import io.tensorscope.DType;
import io.tensorscope.Tensor;
import io.tensorscope.TensorMemory;
import io.tensorscope.TensorOutOfMemoryException;
import io.tensorscope.TensorScope;
import java.util.Arrays;

/** The job of every Java consumer. */
public final class Main {
  private Main() {}

  public static void main(String[] args) {
    float[] norms = {};
    String refusedBy = "nothing";
    try (TensorScope request = TensorScope.open("request", 1 << 20)) {
      Tensor x = Tensor.of(new float[] {3, 4, 5, 12}, 2, 2);
      norms = x.matmul(x.transpose()).diagonal().sqrt().toFloatArray();
      Tensor.zeros(DType.FLOAT32, 1024, 1024);
    } catch (TensorOutOfMemoryException e) {
      refusedBy = e.scopeName();
    }
    System.out.printf(
        "norms %s, refused by %s, %d bytes left%n",
        Arrays.toString(norms), refusedBy, TensorMemory.usedBytes());
  }
}
