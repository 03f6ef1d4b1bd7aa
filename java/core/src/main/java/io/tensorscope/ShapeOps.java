package io.tensorscope;

import io.tensorscope.internal.Arguments;
import io.tensorscope.internal.CreationCalls;
import io.tensorscope.internal.ManipulationCalls;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.LongStream;

/**
 * Rearranging a tensor. A view shares its elements with this tensor, so a write to one shows in the
 * other, and keeps them alive. Negative axes count from the end.
 */
public sealed interface ShapeOps permits Tensor {
  /**
   * The same elements, in row-major order, under another shape, in which one length may be -1 to
   * have it worked out. It is a view if the layout allows, and a copy otherwise.
   */
  default Tensor reshape(long... shape) {
    return ManipulationCalls.reshape((Tensor) this, shape);
  }

  /** As {@link #reshape(long...)}. */
  default Tensor reshape(Shape shape) {
    return reshape(Shape.lengthsOf(shape));
  }

  /** A view with the order of all axes reversed. */
  default Tensor transpose() {
    return ManipulationCalls.transpose((Tensor) this);
  }

  /** A view whose axis {@code i} is this tensor's axis {@code axes[i]}. */
  default Tensor permuteDims(int... axes) {
    return ManipulationCalls.permuteDims((Tensor) this, axes);
  }

  /** A view with one axis moved, and the others in their order. */
  default Tensor moveaxis(int source, int destination) {
    return moveaxis(new int[] {source}, new int[] {destination});
  }

  /** A view with each source axis at its destination, and the others in their order. */
  default Tensor moveaxis(int[] source, int[] destination) {
    return ManipulationCalls.moveaxis((Tensor) this, source, destination);
  }

  /** A view with new axes of length 1, at the given places in the result. */
  default Tensor expandDims(int... axes) {
    return ManipulationCalls.expandDims((Tensor) this, axes);
  }

  /** A view without the given axes, which must have length 1. With none, all such axes go. */
  default Tensor squeeze(int... axes) {
    return ManipulationCalls.squeeze((Tensor) this, axes);
  }

  /** A view with the given axes running backwards. With none, all of them do. */
  default Tensor flip(int... axes) {
    return ManipulationCalls.flip((Tensor) this, axes);
  }

  /** A read-only view that repeats the elements to fill {@code shape}. */
  default Tensor broadcastTo(long... shape) {
    return ManipulationCalls.broadcastTo((Tensor) this, shape);
  }

  /** As {@link #broadcastTo(long...)}. */
  default Tensor broadcastTo(Shape shape) {
    return broadcastTo(Shape.lengthsOf(shape));
  }

  /** A view of each position along an axis, without that axis. */
  default List<Tensor> unstack(int axis) {
    return List.of(ManipulationCalls.unstack((Tensor) this, axis));
  }

  /**
   * A view of each position along the first axis, made as the iteration comes to it. Like any view,
   * it stays until its scope closes; for many rows, use {@link #forEachRow}.
   */
  default Iterable<Tensor> rows() {
    Tensor whole = (Tensor) this;
    long count = rowCount("rows");
    return () -> LongStream.range(0, count).mapToObj(row -> whole.slice(Index.at(row))).iterator();
  }

  /**
   * Runs {@code action} on a view of each position along the first axis, in a scope for that row
   * alone, which frees the view and all that the action made.
   */
  default void forEachRow(Consumer<Tensor> action) {
    Arguments.present("forEachRow", "action", action);
    for (long row = 0, count = rowCount("forEachRow"); row < count; row++) {
      try (TensorScope scope = TensorScope.open("row")) {
        action.accept(((Tensor) this).slice(Index.at(row)));
      }
    }
  }

  private long rowCount(String op) {
    Shape shape = ((Tensor) this).state.open(op).shape();
    if (shape.rank() == 0) {
      throw new IllegalArgumentException(op + ": a tensor of rank 0 has no rows");
    }
    return shape.get(0);
  }

  /** Views of equal parts of an axis, whose length must be a multiple of {@code sections}. */
  default List<Tensor> split(int sections, int axis) {
    return List.of(ManipulationCalls.split((Tensor) this, sections, axis));
  }

  /** Views of the parts of an axis before, between and after the given positions. */
  default List<Tensor> split(long[] positions, int axis) {
    return List.of(ManipulationCalls.splitAt("split", (Tensor) this, positions, axis));
  }

  /** A new tensor that repeats this one along each axis. The counts line up with the last axes. */
  default Tensor tile(long... repetitions) {
    return ManipulationCalls.tile((Tensor) this, repetitions);
  }

  /** A new vector that has each element {@code count} times in a row. */
  default Tensor repeat(long count) {
    return ManipulationCalls.repeat((Tensor) this, count, 0, true);
  }

  /** A new tensor that has each position along an axis {@code count} times in a row. */
  default Tensor repeat(long count, int axis) {
    return ManipulationCalls.repeat((Tensor) this, count, axis, false);
  }

  /** As {@link #repeat(long)}, with a count for each element. */
  default Tensor repeat(Tensor counts) {
    return ManipulationCalls.repeatEach("repeat", (Tensor) this, counts, 0, true);
  }

  /** As {@link #repeat(long, int)}, with a count for each position. */
  default Tensor repeat(Tensor counts, int axis) {
    return ManipulationCalls.repeatEach("repeat", (Tensor) this, counts, axis, false);
  }

  /**
   * A new tensor with the elements moved {@code shift} places along the given axes, those that fall
   * off the end coming back at the start. With no axes, they move in row-major order.
   */
  default Tensor roll(long shift, int... axes) {
    return roll(new long[] {shift}, axes);
  }

  /** As {@link #roll(long, int...)}, with a shift for each axis. */
  default Tensor roll(long[] shifts, int... axes) {
    return ManipulationCalls.roll((Tensor) this, shifts, axes);
  }

  /** Adds a margin of zeros at both ends of every axis. */
  default Tensor pad(long width) {
    return pad(new long[] {width}, new long[] {width}, 0);
  }

  /** Adds margins of {@code value}. Each array has a width for each axis, or one for all. */
  default Tensor pad(long[] before, long[] after, double value) {
    return ManipulationCalls.pad((Tensor) this, before, after, value);
  }

  /** Adds margins of {@code value}. Each array has a width for each axis, or one for all. */
  default Tensor pad(long[] before, long[] after, long value) {
    return ManipulationCalls.pad((Tensor) this, before, after, value);
  }

  /** Adds margins made of the elements. Each array has a width for each axis, or one for all. */
  default Tensor pad(long[] before, long[] after, PadMode mode) {
    int code = Arguments.present("pad", "mode", mode).ordinal();
    return ManipulationCalls.padFromEdges("pad", (Tensor) this, before, after, code);
  }

  /** A copy of the matrices in the last two axes, with zeros above the main diagonal. */
  default Tensor tril() {
    return tril(0);
  }

  /** As {@link #tril()}, from diagonal {@code k}, which is above the main one if positive. */
  default Tensor tril(long k) {
    return CreationCalls.triangle("tril", (Tensor) this, k, false);
  }

  /** A copy of the matrices in the last two axes, with zeros below the main diagonal. */
  default Tensor triu() {
    return triu(0);
  }

  /** As {@link #triu()}, from diagonal {@code k}, which is above the main one if positive. */
  default Tensor triu(long k) {
    return CreationCalls.triangle("triu", (Tensor) this, k, true);
  }
}
