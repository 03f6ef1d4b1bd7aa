package io.tensorscope;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.LongBinaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;

/** Chains of views, and writes through them, against {@link ViewModel}. */
class ViewPropertiesTest {
  /** A tensor, and what it should be. */
  private record View(Tensor tensor, ViewModel model) {
    /** Each element holds its own number. */
    static View of(List<Integer> shape) {
      ViewModel model = ViewModel.of(shape);
      return new View(
          Tensor.of(ViewModel.widen(model.numbers()), Shape.of(ViewModel.widen(shape))), model);
    }

    View after(List<? extends Step> steps) {
      View view = this;
      for (Step step : steps) {
        view = view.model.rank() == 0 ? view : step.apply(view);
      }
      return view;
    }
  }

  /** One op that makes a view. Its axis is taken modulo the rank. */
  private interface Step {
    View apply(View view);
  }

  private record Range(int axis, Integer start, Integer stop, int step) implements Step {
    @Override
    public View apply(View view) {
      int at = axis % view.model.rank();
      String text =
          ":,".repeat(at)
              + Objects.toString(start, "")
              + ":"
              + Objects.toString(stop, "")
              + ":"
              + step;
      List<Integer> positions = ViewModel.range(view.model.shape().get(at), start, stop, step);
      return new View(view.tensor.slice(text), view.model.pick(at, positions));
    }
  }

  private record Pick(int axis, int position) implements Step {
    @Override
    public View apply(View view) {
      int at = axis % view.model.rank();
      List<Integer> shape = new ArrayList<>(view.model.shape());
      int length = shape.remove(at);
      if (length == 0) {
        return view;
      }
      Index[] index = new Index[at + 1];
      Arrays.setAll(index, i -> i < at ? Index.all() : Index.at(position % length));
      ViewModel picked = view.model.pick(at, List.of(Math.floorMod(position, length)));
      return new View(view.tensor.slice(index), picked.reshape(shape));
    }
  }

  private record Move(int from, int to) implements Step {
    @Override
    public View apply(View view) {
      int rank = view.model.rank();
      List<Integer> order = new ArrayList<>(IntStream.range(0, rank).boxed().toList());
      order.add(to % rank, order.remove(from % rank));
      return new View(view.tensor.moveaxis(from % rank, to % rank), view.model.permute(order));
    }
  }

  private record Expand(int axis) implements Step {
    @Override
    public View apply(View view) {
      int at = axis % (view.model.rank() + 1);
      List<Integer> shape = new ArrayList<>(view.model.shape());
      shape.add(at, 1);
      return new View(view.tensor.expandDims(at), view.model.reshape(shape));
    }
  }

  @Provide
  Arbitrary<List<Integer>> shapes() {
    return Arbitraries.of(1, 2, 3, 4, 5, 6, 7, 8, 9, 0).list().ofMaxSize(4);
  }

  @Provide
  Arbitrary<List<Step>> steps() {
    Arbitrary<Integer> axes = Arbitraries.integers().between(0, 4);
    Arbitrary<Integer> positions = Arbitraries.integers().between(-10, 10);
    Arbitrary<Integer> bounds = positions.injectNull(0.6);
    Arbitrary<Step> ranges =
        Combinators.combine(axes, bounds, bounds, Arbitraries.of(1, -1, 2, -2, 3)).as(Range::new);
    return Arbitraries.<Step>oneOf(
            ranges,
            ranges,
            Combinators.combine(axes, positions).as(Pick::new),
            Combinators.combine(axes, axes).as(Move::new),
            axes.map(Expand::new))
        .list()
        .ofMaxSize(5);
  }

  /** Chains that take a square of some side to a smaller one, so that any two have one shape. */
  @Provide
  Arbitrary<List<Step>> windows() {
    Arbitrary<Integer> axes = Arbitraries.of(0, 1);
    Arbitrary<Integer> margins = Arbitraries.integers().between(0, 2);
    Arbitrary<List<Step>> turns =
        Arbitraries.<Step>oneOf(
                axes.map(axis -> new Range(axis, null, null, -1)), Arbitraries.just(new Move(0, 1)))
            .list()
            .ofMaxSize(2);
    return Combinators.combine(margins, margins, turns)
        .as(
            (top, left, then) ->
                Stream.concat(
                        Stream.of(new Range(0, top, top - 3, 1), new Range(1, left, left - 3, 1)),
                        then.stream())
                    .toList());
  }

  @Property(seed = "1", tries = 500)
  void aChainOfViewsHoldsWhatItsDefinitionSays(
      @ForAll("shapes") List<Integer> shape, @ForAll("steps") List<Step> steps) {
    try (TensorScope scope = TensorScope.open()) {
      View view = View.of(shape).after(steps);
      long[] lengths = ViewModel.widen(view.model.shape());
      long[] numbers = ViewModel.widen(view.model.numbers());

      assertThat(view.tensor.shape().toArray()).isEqualTo(lengths);
      assertThat(view.tensor.toLongArray()).isEqualTo(numbers);
      assertThat(view.tensor.copy().toLongArray()).isEqualTo(numbers);
      assertThat(view.tensor.reshape(numbers.length).toLongArray()).isEqualTo(numbers);
      assertThat(view.tensor.negative().abs().toLongArray()).isEqualTo(numbers);
      assertThat(view.tensor.sum().getLong()).isEqualTo(Arrays.stream(numbers).sum());
    }
  }

  @Property(seed = "2", tries = 500)
  void aWriteThroughAViewReachesItsElementsAndNoOthers(
      @ForAll("shapes") List<Integer> shape, @ForAll("steps") List<Step> steps) {
    try (TensorScope scope = TensorScope.open()) {
      View whole = View.of(shape);
      View view = whole.after(steps);
      long[] expected = ViewModel.widen(whole.model.numbers());
      view.model.numbers().forEach(number -> expected[number] = -number - 1);

      view.tensor.multiplyInPlace(-1).subtractInPlace(1);
      assertThat(whole.tensor.toLongArray()).isEqualTo(expected);
    }
  }

  enum Write {
    SUBTRACT(Tensor::subtractInPlace, (target, source) -> target - source),
    MULTIPLY(Tensor::multiplyInPlace, (target, source) -> target * source),
    ASSIGN(Tensor::assign, (target, source) -> source),
    SCATTER_ADD((target, source) -> target.scatterAddInPlace(source), Long::sum);

    final BiConsumer<Tensor, Tensor> op;
    final LongBinaryOperator rule;

    Write(BiConsumer<Tensor, Tensor> op, LongBinaryOperator rule) {
      this.op = op;
      this.rule = rule;
    }
  }

  /** The larger sides are past the size at which the blocked driver takes over. */
  @Property(seed = "3", tries = 500)
  void overlappingOperandsBehaveAsIfCopiedFirst(
      @ForAll @IntRange(min = 4, max = 120) int side,
      @ForAll("windows") List<Step> toTarget,
      @ForAll("windows") List<Step> toSource,
      @ForAll boolean oneRow,
      @ForAll Write write) {
    try (TensorScope scope = TensorScope.open()) {
      View whole = View.of(List.of(side, side));
      View target = whole.after(toTarget);
      View source = whole.after(toSource).after(oneRow ? List.of(new Pick(0, 1)) : List.of());
      List<Integer> read = source.model.numbers();
      long[] expected = ViewModel.widen(whole.model.numbers());
      for (int i = 0; i < target.tensor.size(); i++) {
        int number = target.model.numbers().get(i);
        expected[number] = write.rule.applyAsLong(number, read.get(i % read.size()));
      }

      write.op.accept(target.tensor, source.tensor);
      assertThat(whole.tensor.toLongArray()).isEqualTo(expected);
    }
  }
}
