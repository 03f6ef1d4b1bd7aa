package io.tensorscope;

/** How {@link ShapeOps#pad(long[], long[], PadMode)} continues {@code 1 2 3} past its ends. */
public enum PadMode {
  /** {@code 1 1 | 1 2 3 | 3 3}. */
  EDGE,
  /** {@code 3 2 | 1 2 3 | 2 1}. */
  REFLECT,
  /** {@code 2 1 | 1 2 3 | 3 2}. */
  SYMMETRIC,
  /** {@code 2 3 | 1 2 3 | 1 2}. */
  WRAP
}
