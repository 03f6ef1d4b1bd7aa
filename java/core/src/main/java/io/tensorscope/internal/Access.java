package io.tensorscope.internal;

import io.tensorscope.Axes;
import io.tensorscope.Index;
import io.tensorscope.LimitKind;
import io.tensorscope.ScopeOptions;
import io.tensorscope.Shape;
import io.tensorscope.Tensor;
import io.tensorscope.TensorLoop;
import io.tensorscope.TensorOutOfMemoryException;
import io.tensorscope.TensorScope;

/** What this package needs of the public types, without making it part of their API. */
public abstract class Access {
  /** The name of a pass's scope, by which the out-of-memory message knows of a loop. */
  public static final String LOOP_PASS = "TensorLoop.step";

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

  /** Makes {@code next} a loop's state, before the scope of the pass that made it closes. */
  public abstract <S> S advance(TensorLoop<S> loop, S next, ScopeState pass);

  /** The public face of a new tensor. */
  public abstract Tensor tensor(TensorState state);

  /** A shape that takes the array as its own. */
  public abstract Shape shape(long[] lengths);

  /** Axes as the native side reads them. The array must not be changed. */
  public abstract int[] encode(Axes axes);

  /** The terms of an index as Python writes it. The array must not be changed. */
  public abstract Index[] parse(String index);

  /** Whether a term is a tensor of positions or a mask. */
  public abstract boolean isTensor(Index term);

  /** The exception for a refused allocation. */
  public abstract TensorOutOfMemoryException outOfMemory(
      String operation, String message, LimitKind kind, long[] requestedUsedLimit, String scope);
}
