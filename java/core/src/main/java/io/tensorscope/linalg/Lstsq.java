package io.tensorscope.linalg;

import io.tensorscope.Tensor;

/**
 * The result of {@link Linalg#lstsq(Tensor, Tensor)}.
 *
 * @param x the shortest solution among the best
 * @param residuals the sum of squares for each right-hand side, or nothing unless every matrix is
 *     tall and of full rank
 * @param rank how many singular values were trusted, as {@code int64}
 * @param s the singular values, from the greatest down
 */
public record Lstsq(Tensor x, Tensor residuals, Tensor rank, Tensor s) implements AutoCloseable {
  /** Closes its tensors before their scope does. */
  @Override
  public void close() {
    x.close();
    residuals.close();
    rank.close();
    s.close();
  }
}
