package io.tensorscope.text;

import io.tensorscope.Tensor;

/**
 * Several inputs of a model, each {@code int64[texts, tokens]}.
 *
 * @param ids for {@code input_ids}
 * @param attentionMask 1 for a token and 0 for padding, for {@code attention_mask}
 * @param typeIds for {@code token_type_ids}
 */
public record TokenBatch(Tensor ids, Tensor attentionMask, Tensor typeIds)
    implements AutoCloseable {
  /** Closes the three tensors before their scope does. */
  @Override
  public void close() {
    ids.close();
    attentionMask.close();
    typeIds.close();
  }
}
