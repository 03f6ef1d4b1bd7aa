package io.tensorscope.benchmarks;

import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/** {@link Startup} in ND4J. */
public final class Nd4jStartup {
  private Nd4jStartup() {}

  public static void main(String[] args) {
    INDArray x = Nd4j.createFromArray(1f, 2f);
    System.out.println(x.add(x).sumNumber().longValue());
  }
}
