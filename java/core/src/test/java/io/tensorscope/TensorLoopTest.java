package io.tensorscope;

import static io.tensorscope.DType.FLOAT64;
import static io.tensorscope.DType.INT64;
import static io.tensorscope.Expectations.expect;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import io.tensorscope.nn.Nn;
import io.tensorscope.nn.PackedWeight;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Loops that carry a state, blocks with several results, and the messages that lead to both. */
@ExtendWith(NoLeaks.class)
class TensorLoopTest {
  private static final int SIDE = 256;
  private static final long STATE_BYTES = 8L * SIDE * SIDE;

  private record Pair(Tensor older, Tensor newer, int passes) {}

  private static final class Holder {
    private final Tensor hidden = Tensor.scalar(1);
  }

  private static final class ListHolder {
    private final Map<String, List<? extends Tensor[]>> hidden = Map.of();
  }

  private record Layer(PackedWeight weight, UnaryOperator<Tensor> activation) {}

  /** Half a sine wave each way, which diffusion shrinks without changing its form. */
  private static Tensor hill() {
    return TensorScope.compute(
        () -> {
          Tensor wave = Tensor.linspace(0, Math.PI, SIDE).sin();
          return wave.reshape(-1, 1).multiply(wave);
        });
  }

  private static Tensor diffuse(Tensor u) {
    Tensor around =
        u.slice(":-2, 1:-1")
            .add(u.slice("2:, 1:-1"))
            .add(u.slice("1:-1, :-2"))
            .add(u.slice("1:-1, 2:"));
    Tensor inner = u.slice("1:-1, 1:-1");
    return inner.add(around.subtract(inner.multiply(4)).multiply(0.2)).pad(1);
  }

  @Test
  void aThousandStepsOfAStencilTakeUnderTwentyStates() {
    try (TensorScope scope = TensorScope.open()) {
      TensorLoop<Tensor> heat = TensorLoop.of(hill());
      for (int i = 0; i < 1000; i++) {
        heat.step(TensorLoopTest::diffuse);
      }

      assertThat(scope.peakBytes()).isLessThan(20 * STATE_BYTES);
      double decay = Math.pow(1 - 0.8 * (1 - Math.cos(Math.PI / (SIDE - 1))), 1000);
      assertThat(heat.state().subtract(hill().multiply(decay)).abs().max().getDouble())
          .isCloseTo(0, within(1e-12));
    }
  }

  @Test
  void aTensorThatStaysInTheStateStaysOpenAndTheFirstStateIsTheCallers() {
    Pair first = new Pair(Tensor.scalar(0L), Tensor.scalar(1L), 0);
    TensorLoop<Pair> fibonacci = TensorLoop.of(first);
    UnaryOperator<Pair> pass = it -> new Pair(it.newer, it.older.add(it.newer), it.passes + 1);
    fibonacci.step(pass);
    fibonacci.step(pass);
    long used = TensorScope.current().usedBytes();
    while (fibonacci.state().passes < 50) {
      fibonacci.step(pass);
    }

    assertThat(TensorScope.current().usedBytes()).isEqualTo(used);
    assertThat(fibonacci.state().older.getLong()).isEqualTo(12_586_269_025L);
    assertThat(first.older.getLong() + first.newer.getLong()).isEqualTo(1);
  }

  @Test
  void theLastGoodStateSurvivesAnyFailure() {
    TensorLoop<Tensor> loop = TensorLoop.of(Tensor.arange(3));
    loop.step(x -> x.add(1));
    long used = TensorMemory.usedBytes();
    UnaryOperator<Tensor> inAScopeOfItsOwn =
        x -> {
          try (TensorScope inner = TensorScope.open()) {
            return x.add(1);
          }
        };
    Map<Class<?>, UnaryOperator<Tensor>> failures =
        Map.of(
            IllegalArgumentException.class, x -> x.add(1).reshape(2),
            TensorOutOfMemoryException.class, x -> x.add(1).repeat(1L << 50),
            NullPointerException.class, x -> x.add(1).isClosed() ? x : null,
            TensorClosedException.class, inAScopeOfItsOwn);
    failures.forEach((type, pass) -> assertThatThrownBy(() -> loop.step(pass)).isInstanceOf(type));

    assertThat(TensorMemory.usedBytes()).isEqualTo(used);
    expect(loop.step(x -> x.add(1)), INT64, 2, 3, 4);
  }

  @Test
  void aStateThatItsScopeCannotTakeWholeIsNotTakenInPart() {
    try (TensorScope home = TensorScope.create("home", 3 * STATE_BYTES / 2)) {
      TensorLoop<List<Tensor>> loop = home.callInside(() -> TensorLoop.of(List.of()));

      assertThatThrownBy(() -> loop.step(none -> List.of(hill(), hill())))
          .isInstanceOf(TensorOutOfMemoryException.class);
      assertThat(loop.state()).isEmpty();
      assertThat(home.usedBytes()).isZero();
    }
  }

  @Test
  void theStateOutlivesTheScopesAndThreadsOfItsPasses() {
    TensorLoop<Tensor> total = TensorLoop.of(Tensor.zeros(INT64, 2));
    for (int i = 0; i < 3; i++) {
      try (TensorScope batch = TensorScope.open("batch")) {
        Tensor rows = Tensor.arange(2);
        total.step(sum -> sum.add(rows));
      }
    }
    CompletableFuture.runAsync(() -> total.step(sum -> sum.flip())).join();

    expect(total.state(), INT64, 3, 0);
  }

  @Test
  void anOldStateIsKeptByAViewOrAMoveAndOtherwiseSaysWhereItWent() {
    TensorLoop<Tensor> loop = TensorLoop.of(Tensor.arange(2));
    Tensor replaced = loop.step(x -> x.add(1));
    Tensor view = replaced.slice();
    try (Tensor moved = loop.step(x -> x.add(1)).unscope()) {
      loop.step(x -> x.add(1));

      expect(view, INT64, 1, 2);
      expect(moved, INT64, 2, 3);
      assertThatThrownBy(replaced::sum).hasMessageContainingAll("TensorLoop replaced it", "copy()");
    }
  }

  @Test
  void computeAllKeepsWhatIsInItsResultAndFreesTheRest() {
    Tensor outer = Tensor.scalar(1);
    List<Tensor> made = new ArrayList<>();
    List<Object> result =
        TensorScope.computeAll(
            () -> {
              for (int i = 0; i < 6; i++) {
                made.add(Tensor.scalar(i));
              }
              List<Object> all = new ArrayList<>(List.of(outer, "text", new int[3]));
              all.add(all);
              all.add(null);
              all.add(Map.of("pair", new Pair(made.get(0), made.get(1), 0)));
              all.add(new Tensor[][] {{made.get(2), made.get(2)}});
              all.add(Optional.of(Map.entry(made.get(3), made.get(4))));
              return all;
            });

    assertThat(result).hasSize(8);
    assertThat(made).map(Tensor::isClosed).containsExactly(false, false, false, false, false, true);
    assertThat(outer.isClosed()).isFalse();
    expect(TensorScope.computeAll(() -> Tensor.arange(5).topK(2)).indices(), INT64, 4, 3);
  }

  @Test
  void aTensorThatWouldBeLostInAnotherClassIsRefused() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> TensorScope.computeAll(() -> List.of(new Holder())))
        .withMessageContainingAll("computeAll: ", "Holder", "record");
    assertThatIllegalArgumentException().isThrownBy(() -> TensorScope.computeAll(ListHolder::new));
  }

  @Test
  void aPackedWeightIsKeptAsATensorIs() {
    Layer layer =
        TensorScope.computeAll(
            () -> new Layer(PackedWeight.of(Tensor.eye(FLOAT64, 2).multiply(3)), Tensor::negative));

    Tensor y = Nn.linear(Tensor.of(new double[] {1, 2}), layer.weight(), null);
    assertThat(layer.activation().apply(y).toDoubleArray()).containsExactly(-3, -6);
  }

  private static String refusalOfALoopOf(UnaryOperator<Tensor> pass) {
    try (TensorScope scope = TensorScope.open("solver", 40 * STATE_BYTES)) {
      Tensor u = hill();
      for (int i = 0; i < 1000; i++) {
        u = pass.apply(u);
      }
      throw new AssertionError("the loop was not refused");
    } catch (TensorOutOfMemoryException refusal) {
      return refusal.getMessage();
    }
  }

  @Test
  void eachWayToFillAScopeGetsItsOwnAdvice() {
    assertThat(refusalOfALoopOf(TensorLoopTest::diffuse))
        .contains("Open a scope inside the loop", "u = step(u), use a TensorLoop");
    assertThat(refusalOfALoopOf(u -> TensorScope.compute(() -> diffuse(u))))
        .contains("Each result of compute", "u = step(u), use a TensorLoop")
        .doesNotContain("Open a scope");

    assertThat(refusalOfALoopOf(u -> TensorLoop.of(u).step(x -> x.add(1))))
        .contains("A pass of a TensorLoop needs room")
        .doesNotContain("Open a scope", "use a TensorLoop");
  }

  @Test
  void aStateThatAScopeInsideTheLoopClosedNamesTheCure() {
    Tensor u = Tensor.zeros(FLOAT64, 3, 3);
    try (TensorScope pass = TensorScope.open()) {
      u = diffuse(u);
    }
    Tensor lost = u;

    assertThatThrownBy(() -> diffuse(lost))
        .isInstanceOf(TensorClosedException.class)
        .hasMessageContainingAll("TensorScope.compute", "u = step(u), use a TensorLoop");
  }
}
