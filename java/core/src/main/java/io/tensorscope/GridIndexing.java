package io.tensorscope;

/** The order of the axes of {@link TensorFactories#meshgrid(GridIndexing, Tensor...)}. */
public enum GridIndexing {
  /** Cartesian: the first vector runs along the columns, and the second along the rows. */
  XY,
  /** Matrix: each vector runs along the axis of its own number. */
  IJ
}
