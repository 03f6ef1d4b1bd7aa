package io.tensorscope.linalg;

import io.tensorscope.Tensor;

/**
 * The result of {@link Linalg#qr(Tensor)}: the matrix is {@code q · r}.
 *
 * @param q orthonormal columns
 * @param r an upper triangle
 */
public record Qr(Tensor q, Tensor r) implements AutoCloseable {
  /** Closes its tensors before their scope does. */
  @Override
  public void close() {
    q.close();
    r.close();
  }
}
