package io.tensorscope;

/** Where {@link Tensor#searchsorted(Tensor, SearchSide)} places a value among its equals. */
public enum SearchSide {
  /** Before the first of them. */
  LEFT,
  /** After the last of them. */
  RIGHT
}
