package io.tensorscope.internal;

import io.tensorscope.Axes;
import io.tensorscope.Index;
import io.tensorscope.LimitKind;
import io.tensorscope.ScopeOptions;
import io.tensorscope.Shape;
import io.tensorscope.Tensor;
import io.tensorscope.TensorOutOfMemoryException;
import io.tensorscope.TensorScope;

/** What this package needs of the public types, without making it part of their API. */
public abstract class Access {
  private static Access installed;

  /** The one implementation, which lives in the public package. */
  public static final Access INSTANCE = load();

  /** Installs this as the implementation. */
  @SuppressWarnings("this-escape")
  protected Access() {
    installed = this;
  }

  private static Access load() {
    try {
      Class.forName("io.tensorscope.Internals");
    } catch (ClassNotFoundException missing) {
      throw new NoClassDefFoundError(missing.getMessage());
    }
    return installed;
  }

  /** A tensor's state. */
  public abstract TensorState state(Tensor tensor);

  /** A scope's state. */
  public abstract ScopeState state(TensorScope scope);

  /** A scope that is not current, and whose reservation, if it has one, is yet to be granted. */
  public abstract TensorScope scope(String op, ScopeOptions options, ScopeState defaultParent);

  /** The public face of a new tensor. */
  public abstract Tensor tensor(TensorState state);

  /** A shape that takes the array as its own. */
  public abstract Shape shape(long[] lengths);

  /** Axes as the native side reads them. The array must not be changed. */
  public abstract int[] encode(Axes axes);

  /** Whether a term is a tensor of positions or a mask. */
  public abstract boolean isTensor(Index term);

  /** The exception for a refused allocation. */
  public abstract TensorOutOfMemoryException outOfMemory(
      String operation, String message, LimitKind kind, long[] requestedUsedLimit, String scope);
}
