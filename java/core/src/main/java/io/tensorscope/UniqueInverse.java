package io.tensorscope;

/**
 * The result of {@link Tensor#uniqueInverse()}.
 *
 * @param values the distinct values, ascending
 * @param inverseIndices for each element, the {@code int64} index of its value; it has the
 *     operand's shape
 */
public record UniqueInverse(Tensor values, Tensor inverseIndices) implements AutoCloseable {
  /** Closes both tensors before their scope does. */
  @Override
  public void close() {
    values.close();
    inverseIndices.close();
  }
}
