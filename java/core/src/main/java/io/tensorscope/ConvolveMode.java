package io.tensorscope;

/** How much of its result {@link Tensor#convolve(Tensor, ConvolveMode)} keeps. */
public enum ConvolveMode {
  /** Every position at which the two vectors touch. */
  FULL,
  /** As many positions as the longer vector has, from the middle. */
  SAME,
  /** Every position at which the shorter vector lies within the longer. */
  VALID
}
