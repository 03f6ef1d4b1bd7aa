package io.tensorscope;

/**
 * The result of {@link Tensor#uniqueCounts()}.
 *
 * @param values the distinct values, ascending
 * @param counts how often each value occurs, as {@code int64}
 */
public record UniqueCounts(Tensor values, Tensor counts) implements AutoCloseable {
  /** Closes both tensors before their scope does. */
  @Override
  public void close() {
    values.close();
    counts.close();
  }
}
