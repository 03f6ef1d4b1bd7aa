package io.tensorscope;

/**
 * The result of {@link Tensor#histogram(int)}.
 *
 * @param counts how many elements fall in each bin, as {@code int64}
 * @param edges where the bins start, and then where the last one ends
 */
public record Histogram(Tensor counts, Tensor edges) implements AutoCloseable {
  /** Closes its tensors before their scope does. */
  @Override
  public void close() {
    counts.close();
    edges.close();
  }
}
