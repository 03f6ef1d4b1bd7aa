package io.tensorscope;

import io.tensorscope.internal.Arguments;
import io.tensorscope.internal.IndexingCalls;
import java.util.List;

/**
 * Selecting and assigning elements by index, with NumPy's rules. A position outside its axis throws
 * {@link IndexOutOfBoundsException}.
 */
public sealed interface IndexingOps permits Tensor {
  /** A view, given by what Python writes between square brackets: {@code x.slice("1:, ::-1")}. */
  default Tensor slice(String index) {
    return slice(IndexParser.parse(index));
  }

  /** A view, given by terms that are not tensors. Axes after the last term are kept whole. */
  default Tensor slice(Index... index) {
    return IndexingCalls.slice((Tensor) this, Index.encode("slice", index));
  }

  /** NumPy's {@code x[mask]} or {@code x[positions]}, as a new tensor. */
  default Tensor select(Tensor positionsOrMask) {
    return select(Index.of(Arguments.present("select", "the index", positionsOrMask)));
  }

  /**
   * NumPy's {@code x[index]} for any terms, {@linkplain Index#of tensors} included. It is always a
   * new tensor.
   */
  default Tensor select(Index... index) {
    return IndexingCalls.select((Tensor) this, Index.encode("select", index), Index.tensors(index));
  }

  /**
   * NumPy's {@code x[index] = values}. The values are broadcast and converted. Where a position is
   * repeated, the last value stays. Returns this tensor, which is unchanged if the index is bad.
   */
  default Tensor scatterInPlace(Tensor values, Index... index) {
    long[] terms = Index.encode("scatterInPlace", index);
    IndexingCalls.scatter(
        "scatterInPlace", (Tensor) this, values, terms, Index.tensors(index), false);
    return (Tensor) this;
  }

  /** As {@link #scatterInPlace(Tensor, Index...)}, with one value for all. */
  default Tensor scatterInPlace(double value, Index... index) {
    long[] terms = Index.encode("scatterInPlace", index);
    IndexingCalls.scatterScalar(
        "scatterInPlace", (Tensor) this, value, terms, Index.tensors(index), false);
    return (Tensor) this;
  }

  /** As {@link #scatterInPlace(Tensor, Index...)}, with one value for all. */
  default Tensor scatterInPlace(long value, Index... index) {
    long[] terms = Index.encode("scatterInPlace", index);
    IndexingCalls.scatterScalar(
        "scatterInPlace", (Tensor) this, value, terms, Index.tensors(index), false);
    return (Tensor) this;
  }

  /** As {@link #scatterInPlace(Tensor, Index...)}, with one value for all. */
  default Tensor scatterInPlace(boolean value, Index... index) {
    long[] terms = Index.encode("scatterInPlace", index);
    IndexingCalls.scatterScalar(
        "scatterInPlace", (Tensor) this, value, terms, Index.tensors(index), false);
    return (Tensor) this;
  }

  /**
   * NumPy's {@code add.at(x, index, values)}: adds to the selected elements, once for each time
   * that a position occurs. Floats cannot be added to integers. Returns this tensor.
   */
  default Tensor scatterAddInPlace(Tensor values, Index... index) {
    long[] terms = Index.encode("scatterAddInPlace", index);
    IndexingCalls.scatter(
        "scatterAddInPlace", (Tensor) this, values, terms, Index.tensors(index), true);
    return (Tensor) this;
  }

  /** As {@link #scatterAddInPlace(Tensor, Index...)}, with one value for all. */
  default Tensor scatterAddInPlace(double value, Index... index) {
    long[] terms = Index.encode("scatterAddInPlace", index);
    IndexingCalls.scatterScalar(
        "scatterAddInPlace", (Tensor) this, value, terms, Index.tensors(index), true);
    return (Tensor) this;
  }

  /** As {@link #scatterAddInPlace(Tensor, Index...)}, with one value for all. */
  default Tensor scatterAddInPlace(long value, Index... index) {
    long[] terms = Index.encode("scatterAddInPlace", index);
    IndexingCalls.scatterScalar(
        "scatterAddInPlace", (Tensor) this, value, terms, Index.tensors(index), true);
    return (Tensor) this;
  }

  /** The elements with the given row-major numbers, in the shape of {@code indices}. */
  default Tensor take(Tensor indices) {
    return IndexingCalls.take((Tensor) this, indices, 0, true);
  }

  /** The given positions along an axis, which gives way to the axes of {@code indices}. */
  default Tensor take(Tensor indices, int axis) {
    return IndexingCalls.take((Tensor) this, indices, axis, false);
  }

  /**
   * From each lane along an axis, the elements at that lane's own {@code indices}, such as {@code
   * argsort} gives. The indices have this tensor's rank.
   */
  default Tensor takeAlongAxis(Tensor indices, int axis) {
    return IndexingCalls.takeAlongAxis((Tensor) this, indices, axis);
  }

  /** For each axis, the {@code INT64} position along it of each element that is not zero. */
  default List<Tensor> nonzero() {
    return List.of(IndexingCalls.nonzero((Tensor) this));
  }
}
