package io.tensorscope.linalg;

import io.tensorscope.Tensor;

/**
 * The result of {@link Linalg#lu(Tensor)}: the matrix is {@code p · l · u}.
 *
 * @param p a permutation matrix
 * @param l a lower triangle with ones on its diagonal
 * @param u an upper triangle
 */
public record Lu(Tensor p, Tensor l, Tensor u) implements AutoCloseable {
  /** Closes its tensors before their scope does. */
  @Override
  public void close() {
    p.close();
    l.close();
    u.close();
  }
}
