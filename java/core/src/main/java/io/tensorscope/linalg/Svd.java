package io.tensorscope.linalg;

import io.tensorscope.Tensor;

/**
 * The result of {@link Linalg#svd(Tensor)}: the matrix is {@code u · diag(s) · vh}.
 *
 * @param u the left singular vectors, as columns
 * @param s the singular values, from the greatest down
 * @param vh the conjugates of the right singular vectors, as rows
 */
public record Svd(Tensor u, Tensor s, Tensor vh) implements AutoCloseable {
  /** Closes its tensors before their scope does. */
  @Override
  public void close() {
    u.close();
    s.close();
    vh.close();
  }
}
