package io.tensorscope;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * A view by its definition, with no strides: for each element, in row-major order, its number in
 * the tensor that the view was made from.
 */
record ViewModel(List<Integer> shape, List<Integer> numbers) {
  static ViewModel of(List<Integer> shape) {
    return new ViewModel(shape, IntStream.range(0, sizeOf(shape)).boxed().toList());
  }

  static long[] widen(List<Integer> values) {
    return values.stream().mapToLong(Integer::longValue).toArray();
  }

  int rank() {
    return shape.size();
  }

  /** The given positions along an axis. */
  ViewModel pick(int axis, List<Integer> positions) {
    List<Integer> picked = new ArrayList<>(shape);
    picked.set(axis, positions.size());
    return remap(picked, index -> index[axis] = positions.get(index[axis]));
  }

  ViewModel permute(List<Integer> order) {
    return remap(
        order.stream().map(shape::get).toList(),
        index -> {
          int[] permuted = index.clone();
          Arrays.setAll(index, axis -> permuted[order.indexOf(axis)]);
        });
  }

  ViewModel reshape(List<Integer> lengths) {
    return new ViewModel(lengths, numbers);
  }

  /** Python's {@code range(length)[start:stop:step]}, by its definition. A bound may be null. */
  static List<Integer> range(int length, Integer start, Integer stop, int step) {
    List<Integer> positions = new ArrayList<>();
    int passed = 0;
    for (int i = 0; i < length; i++) {
      int position = step > 0 ? i : length - 1 - i;
      boolean started = start == null || !isBefore(position, start, length, step);
      boolean stopped = stop != null && !isBefore(position, stop, length, step);
      if (started && !stopped && passed++ % step == 0) {
        positions.add(position);
      }
    }
    return positions;
  }

  private static boolean isBefore(int position, int bound, int length, int step) {
    return ((bound < 0 ? bound + length : bound) - position) * step > 0;
  }

  /** {@code toOld} turns an index of the new view into one of this view. */
  private ViewModel remap(List<Integer> lengths, Consumer<int[]> toOld) {
    List<Integer> remapped = new ArrayList<>();
    for (int number = 0; number < sizeOf(lengths); number++) {
      int[] index = new int[rank()];
      for (int axis = rank() - 1, rest = number; axis >= 0; rest /= lengths.get(axis--)) {
        index[axis] = rest % lengths.get(axis);
      }
      toOld.accept(index);
      int old = 0;
      for (int axis = 0; axis < rank(); axis++) {
        old = old * shape.get(axis) + index[axis];
      }
      remapped.add(numbers.get(old));
    }
    return new ViewModel(lengths, remapped);
  }

  private static int sizeOf(List<Integer> shape) {
    return shape.stream().reduce(1, (a, b) -> a * b);
  }
}
