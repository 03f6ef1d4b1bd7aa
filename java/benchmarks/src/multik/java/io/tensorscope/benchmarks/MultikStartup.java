package io.tensorscope.benchmarks;

import org.jetbrains.kotlinx.multik.api.ConstructorsKt;
import org.jetbrains.kotlinx.multik.api.Multik;
import org.jetbrains.kotlinx.multik.ndarray.operations._ArithmeticNDArrayKt;

/** {@link Startup} in Multik. */
public final class MultikStartup {
  private MultikStartup() {}

  public static void main(String[] args) {
    var x = ConstructorsKt.ndarray(Multik.INSTANCE, new float[] {1, 2});
    System.out.println(Multik.INSTANCE.getMath().sum(_ArithmeticNDArrayKt.plus(x, x)).longValue());
  }
}
