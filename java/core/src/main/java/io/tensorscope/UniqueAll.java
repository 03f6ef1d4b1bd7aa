package io.tensorscope;

/**
 * The result of {@link Tensor#uniqueAll()}.
 *
 * @param values the distinct values, ascending
 * @param indices the row-major {@code int64} index at which each value first occurs
 * @param inverseIndices for each element, the {@code int64} index of its value; it has the
 *     operand's shape
 * @param counts how often each value occurs, as {@code int64}
 */
public record UniqueAll(Tensor values, Tensor indices, Tensor inverseIndices, Tensor counts)
    implements AutoCloseable {
  /** Closes all four tensors before their scope does. */
  @Override
  public void close() {
    values.close();
    indices.close();
    inverseIndices.close();
    counts.close();
  }
}
