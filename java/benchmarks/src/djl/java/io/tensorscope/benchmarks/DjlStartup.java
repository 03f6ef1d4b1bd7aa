package io.tensorscope.benchmarks;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;

/** {@link Startup} in DJL. */
public final class DjlStartup {
  private DjlStartup() {}

  public static void main(String[] args) {
    try (NDManager manager = NDManager.newBaseManager()) {
      NDArray x = manager.create(new float[] {1, 2});
      System.out.println((long) x.add(x).sum().getFloat());
    }
  }
}
