package io.tensorscope.nn;

import io.tensorscope.internal.Arguments;
import java.util.Arrays;

/** How a window moves. Each array has one value for all the spatial axes, or one for each. */
record Sliding(int[] stride, int[] dilation, int[] before, int[] after, int[] outputPadding) {
  static final Sliding DEFAULTS =
      new Sliding(new int[] {1}, new int[] {1}, new int[] {0}, new int[] {0}, new int[] {0});

  Sliding withStride(int[] values) {
    return new Sliding(checked("stride", values, 1), dilation, before, after, outputPadding);
  }

  Sliding withDilation(int[] values) {
    return new Sliding(stride, checked("dilation", values, 1), before, after, outputPadding);
  }

  Sliding withPadding(int[] first, int[] last) {
    return new Sliding(
        stride, dilation, checked("padding", first, 0), checked("padding", last, 0), outputPadding);
  }

  Sliding withOutputPadding(int[] values) {
    return new Sliding(stride, dilation, before, after, checked("outputPadding", values, 0));
  }

  /** The five values of each of {@code rank} axes in turn, as the native methods take them. */
  int[] settings(String op, int rank) {
    int[][] lists = {
      forEachAxis(op, "stride", stride, rank),
      forEachAxis(op, "dilation", dilation, rank),
      forEachAxis(op, "padding", before, rank),
      forEachAxis(op, "padding", after, rank),
      forEachAxis(op, "output padding", outputPadding, rank)
    };
    int[] settings = new int[rank * lists.length];
    Arrays.setAll(settings, at -> lists[at % lists.length][at / lists.length]);
    return settings;
  }

  static int[] forEachAxis(String op, String name, int[] values, int rank) {
    if (values.length != 1 && values.length != rank) {
      throw new IllegalArgumentException(
          "%s: the %s %s has neither one value nor %d"
              .formatted(op, name, Arrays.toString(values), rank));
    }
    int[] each = new int[rank];
    Arrays.setAll(each, axis -> values[axis % values.length]);
    return each;
  }

  /** A copy of an option's values. */
  static int[] checked(String option, int[] values, int least) {
    int count = Arguments.present(option, "values", values).length;
    if (count < 1 || count > 3) {
      throw new IllegalArgumentException(option + ": it takes 1 to 3 values, not " + count);
    }
    int[] copy = values.clone();
    if (Arrays.stream(copy).anyMatch(value -> value < least)) {
      throw new IllegalArgumentException(
          option + ": each value must be at least " + least + ", not " + Arrays.toString(copy));
    }
    return copy;
  }
}
