package io.tensorscope.benchmarks;

import org.tensorflow.EagerSession;
import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat32;

/** {@link Startup} in TensorFlow Java. */
public final class TensorFlowStartup {
  private TensorFlowStartup() {}

  public static void main(String[] args) {
    try (EagerSession session = EagerSession.create()) {
      Ops tf = Ops.create(session);
      Operand<TFloat32> x = tf.constant(new float[] {1, 2});
      System.out.println((long) tf.sum(tf.math.add(x, x), tf.constant(0)).asTensor().getFloat());
    }
  }
}
