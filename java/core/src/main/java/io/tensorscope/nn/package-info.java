/**
 * The layers of a neural network as functions of tensors, in {@link io.tensorscope.nn.Nn}. They are
 * for inference, and give PyTorch's answers.
 */
package io.tensorscope.nn;
