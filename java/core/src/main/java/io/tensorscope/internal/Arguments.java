package io.tensorscope.internal;

import io.tensorscope.Axes;
import io.tensorscope.Tensor;

/** Turns arguments into what native methods take. A null is reported with the op's name. */
public final class Arguments {
  private Arguments() {}

  /** Returns {@code value}, which must not be null. */
  public static <T> T present(Object op, String name, T value) {
    if (value == null) {
      throw new NullPointerException(op + ": " + name + " is null");
    }
    return value;
  }

  /** A count for an op that takes an {@code int}. */
  public static int narrow(Object op, long count) {
    if (count != (int) count) {
      throw new IllegalArgumentException(op + ": " + count + " does not fit an int");
    }
    return (int) count;
  }

  static long tensor(Object op, String name, Tensor tensor) {
    return Access.INSTANCE.state(present(op, name, tensor)).handle;
  }

  static long tensorOrNull(Tensor tensor) {
    return tensor == null ? 0 : Access.INSTANCE.state(tensor).handle;
  }

  static long[] tensors(Object op, String name, Tensor[] tensors) {
    long[] handles = new long[present(op, name, tensors).length];
    for (int i = 0; i < handles.length; i++) {
      handles[i] = tensorOrNull(tensors[i]);
      if (handles[i] == 0) {
        present(op, name + "[" + i + "]", null);
      }
    }
    return handles;
  }

  static long scope(ScopeState scope) {
    return scope == null ? 0 : scope.handle;
  }

  static int code(Object op, String name, Enum<?> value) {
    return present(op, name, value).ordinal();
  }

  static int[] axes(Object op, String name, Axes axes) {
    return Access.INSTANCE.encode(present(op, name, axes));
  }

  static long bits(long value) {
    return value;
  }

  static long bits(double value) {
    return Double.doubleToRawLongBits(value);
  }

  static long bits(boolean value) {
    return value ? 1 : 0;
  }
}
