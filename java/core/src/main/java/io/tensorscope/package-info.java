/**
 * Tensors, and the scopes that own them. Start with {@link io.tensorscope.Tensor} and {@link
 * io.tensorscope.TensorScope}.
 */
package io.tensorscope;
