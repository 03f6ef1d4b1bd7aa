package io.tensorscope.linalg;

import io.tensorscope.Tensor;

/**
 * The result of {@link Linalg#eig(Tensor)} or {@link Linalg#eigh(Tensor)}.
 *
 * @param eigenvalues one for each row of the matrix
 * @param eigenvectors a column of length one for each eigenvalue
 */
public record Eigen(Tensor eigenvalues, Tensor eigenvectors) implements AutoCloseable {
  /** Closes its tensors before their scope does. */
  @Override
  public void close() {
    eigenvalues.close();
    eigenvectors.close();
  }
}
