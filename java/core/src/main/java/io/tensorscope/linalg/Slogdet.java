package io.tensorscope.linalg;

import io.tensorscope.Tensor;

/**
 * The result of {@link Linalg#slogdet(Tensor)}: the determinant is {@code sign · exp(logabsdet)}.
 *
 * @param sign a number of size one, or zero for a singular matrix
 * @param logabsdet the natural logarithm of the determinant's size
 */
public record Slogdet(Tensor sign, Tensor logabsdet) implements AutoCloseable {
  /** Closes its tensors before their scope does. */
  @Override
  public void close() {
    sign.close();
    logabsdet.close();
  }
}
