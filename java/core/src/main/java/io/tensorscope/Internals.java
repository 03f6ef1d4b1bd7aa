package io.tensorscope;

import io.tensorscope.internal.Access;
import io.tensorscope.internal.Events;
import io.tensorscope.internal.ScopeState;
import io.tensorscope.internal.TensorState;

/** Lends this package's private parts to the internal one. Only {@link Access} loads it. */
final class Internals extends Access {
  static {
    new Internals();
  }

  private Internals() {}

  @Override
  public TensorState state(Tensor tensor) {
    return tensor.state;
  }

  @Override
  public ScopeState state(TensorScope scope) {
    return scope.state;
  }

  @Override
  public TensorScope scope(String op, ScopeOptions options, ScopeState defaultParent) {
    return new TensorScope(op, options, defaultParent);
  }

  @Override
  public <S> S advance(TensorLoop<S> loop, S next, ScopeState pass) {
    return loop.advance(next, pass);
  }

  @Override
  public Tensor tensor(TensorState state) {
    return new Tensor(state);
  }

  @Override
  public Shape shape(long[] lengths) {
    return new Shape(lengths);
  }

  @Override
  public int[] encode(Axes axes) {
    return axes.encoded;
  }

  @Override
  public Index[] parse(String index) {
    return IndexParser.parse(index);
  }

  @Override
  public boolean isTensor(Index term) {
    return term.isTensor();
  }

  @Override
  public TensorOutOfMemoryException outOfMemory(
      String operation, String message, LimitKind kind, long[] requestedUsedLimit, String scope) {
    return Events.refused(
        new TensorOutOfMemoryException(operation, message, kind, requestedUsedLimit, scope));
  }
}
