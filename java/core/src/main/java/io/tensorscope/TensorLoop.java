package io.tensorscope;

import io.tensorscope.internal.Access;
import io.tensorscope.internal.Arguments;
import io.tensorscope.internal.HeldTensors;
import io.tensorscope.internal.ScopeStack;
import io.tensorscope.internal.ScopeState;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * Carries a state from pass to pass of a loop, as {@code u = step(u)} does, in constant memory.
 *
 * <pre>{@code
 * TensorLoop<Tensor> heat = TensorLoop.of(start);
 * for (int i = 0; i < 1000; i++) {
 *   heat.step(u -> u.add(laplacian(u).multiply(0.1)));
 * }
 * Tensor end = heat.state();
 * }</pre>
 *
 * <p>The state is a tensor, or several in anything that {@link TensorScope#computeAll} takes, such
 * as a record. What a pass adds to it belongs to the scope in which the loop was made, so the last
 * state lives until that closes, and the loop itself needs no closing. The loop closes only tensors
 * that its own passes made, and never those of the first state.
 *
 * <p>Passes may run on any threads, one at a time.
 *
 * @param <S> the type of the state
 */
public final class TensorLoop<S> {
  private static final ScopeOptions PASS = ScopeOptions.named(Access.LOOP_PASS);

  private static final String STEP = "step";

  private final ScopeState home = ScopeStack.currentState();
  private S state;

  /** The tensors of the state that a pass made. */
  private List<Tensor> owned = List.of();

  private TensorLoop(S first) {
    state = first;
  }

  /** A loop in the current scope, whose state starts as {@code first}. */
  public static <S> TensorLoop<S> of(S first) {
    return new TensorLoop<>(Arguments.present("TensorLoop.of", "first", first));
  }

  /**
   * The latest state. The next step closes the tensors that it replaces, so to keep one, copy it or
   * take a view.
   */
  public synchronized S state() {
    return state;
  }

  /**
   * Runs {@code pass} on the state in a new child of the current scope, and makes its result the
   * state. Then frees all else that the pass made, and what is no longer in the state.
   *
   * <p>If the pass throws, the state stays as it was, but for what the pass wrote in place.
   *
   * @return the new state
   */
  public S step(UnaryOperator<S> pass) {
    Arguments.present(STEP, "pass", pass);
    try (TensorScope scope = new TensorScope(STEP, PASS, ScopeStack.currentState())) {
      return advance(scope.callInside(() -> pass.apply(state())), scope.state);
    }
  }

  /** Makes {@code next} the state, before the scope of the pass that made it closes. */
  S advance(S next, ScopeState pass) {
    HeldTensors kept = HeldTensors.of(STEP, Arguments.present(STEP, "the new state", next));
    kept.requireOpen();
    List<Tensor> arrived = kept.handOver(pass, home);
    synchronized (this) {
      for (Tensor old : owned) {
        if (kept.contains(old)) {
          arrived.add(old);
        } else {
          old.state.retire(home);
        }
      }
      owned = arrived;
      state = next;
    }
    return next;
  }
}
