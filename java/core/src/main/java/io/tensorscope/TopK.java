package io.tensorscope;

/**
 * The result of {@link Tensor#topK(int)}.
 *
 * @param values the chosen elements, best first
 * @param indices their {@code int64} indices along the axis
 */
public record TopK(Tensor values, Tensor indices) implements AutoCloseable {
  /** Closes both tensors before their scope does. */
  @Override
  public void close() {
    values.close();
    indices.close();
  }
}
