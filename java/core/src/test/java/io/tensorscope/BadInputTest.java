package io.tensorscope;

import static io.tensorscope.DType.FLOAT32;
import static io.tensorscope.DType.INT8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.tensorscope.fft.Fft;
import io.tensorscope.linalg.Linalg;
import io.tensorscope.linalg.TensorLinalgException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Calls every public op with bad arguments. A new op is swept without being listed here. */
@ExtendWith(NoLeaks.class)
class BadInputTest {
  private static final int RANDOM_CALLS = 100;

  private static final Set<Class<?>> REFUSALS =
      Set.of(
          IllegalArgumentException.class,
          TensorLinalgException.class,
          IndexOutOfBoundsException.class,
          UnsupportedOperationException.class,
          TensorOutOfMemoryException.class);

  /**
   * Methods that are not ops. {@link OwnershipTest} has those of a tensor's lifetime, and {@link
   * CollectionsTest} has {@code forEachRow}.
   */
  private static final Set<String> NOT_OPS =
      Set.of(
          "equals",
          "hashCode",
          "toString",
          "valueOf",
          "forEachRow",
          "close",
          "isClosed",
          "moveTo",
          "moveToParent",
          "unscope");

  /** The arguments for which null means something. The first is number 1. */
  private static final Set<String> OPTIONAL =
      Set.of(
          "sum 2",
          "prod 2",
          "cumulativeSum 2",
          "cumulativeProd 2",
          "diff 3",
          "diff 4",
          "clip 1",
          "clip 2",
          "searchsorted 3",
          "bincount 1");

  /** A method, whose receiver, which a static one ignores, counts as argument 0. */
  record Op(Method method, List<Class<?>> types) {
    static Op of(Class<?> owner, Method method) {
      return new Op(
          method, Stream.concat(Stream.of(owner), Stream.of(method.getParameterTypes())).toList());
    }

    IntStream places() {
      return IntStream.range(Modifier.isStatic(method.getModifiers()) ? 1 : 0, types.size());
    }

    Object[] ordinary() {
      return types.stream().map(type -> Samples.of(type).get(0).get()).toArray();
    }

    /** What the call throws, or null. */
    Throwable failure(Object[] arguments) {
      try {
        method.invoke(arguments[0], Arrays.copyOfRange(arguments, 1, arguments.length));
        return null;
      } catch (InvocationTargetException thrown) {
        return thrown.getCause();
      } catch (IllegalAccessException hidden) {
        throw new AssertionError(hidden);
      }
    }

    /** Asserts that one bad argument among ordinary ones gets this exception. */
    void assertRefuses(int place, Object bad, Class<?> exception) {
      Object[] arguments = ordinary();
      arguments[place] = bad;
      Throwable failure = failure(arguments);
      assertThat(failure).as("%s, argument %d", this, place).isInstanceOf(exception);
      assertIsNamedIn(failure, arguments);
    }

    void assertIsNamedIn(Throwable failure, Object[] arguments) {
      assertThat(failure)
          .as(() -> this + " of " + Arrays.deepToString(arguments))
          .hasMessageMatching("(?s)(\\w+\\.)?" + method.getName() + ": .+");
    }

    @Override
    public String toString() {
      return method.getName() + types.stream().map(Class::getSimpleName).toList();
    }
  }

  static Stream<Op> ops() {
    return Stream.of(
            Tensor.class,
            TensorRandom.class,
            DType.class,
            Shape.class,
            Axes.class,
            Index.class,
            Linalg.class,
            Fft.class)
        .flatMap(
            owner ->
                Stream.of(owner.getMethods())
                    .filter(
                        method ->
                            method.getDeclaringClass().getName().startsWith("io.tensorscope."))
                    .filter(method -> !NOT_OPS.contains(method.getName()))
                    .map(method -> Op.of(owner, method)))
        .sorted(Comparator.comparing(Op::toString));
  }

  /** The ways in which a tensor can be passed as an argument of this type. */
  private static Object holding(Class<?> type, Tensor tensor) {
    if (type == Tensor[].class) {
      return new Tensor[] {Samples.matrix(), tensor};
    } else if (type == List.class) {
      return Arrays.asList(Samples.matrix(), tensor);
    } else if (type == Index[].class) {
      return new Index[] {tensor == null ? null : Index.of(tensor)};
    }
    return tensor;
  }

  @Test
  void aNullIsReportedByTheOp() {
    assertThat(ops())
        .hasSizeGreaterThan(400)
        .allSatisfy(
            op -> {
              for (int place = 1; place < op.types.size(); place++) {
                Class<?> type = op.types.get(place);
                if (!type.isPrimitive() && !OPTIONAL.contains(op.method.getName() + " " + place)) {
                  op.assertRefuses(place, null, NullPointerException.class);
                  op.assertRefuses(place, holding(type, null), NullPointerException.class);
                }
              }
            });
  }

  @Test
  void aClosedTensorIsReportedByTheOp() {
    Tensor closed = Samples.matrix();
    closed.close();
    assertThat(ops())
        .allSatisfy(
            op ->
                op.places()
                    .filter(
                        place ->
                            Set.of(
                                    Tensor.class,
                                    Tensor[].class,
                                    List.class,
                                    Index[].class,
                                    Object.class)
                                .contains(op.types.get(place)))
                    // An index only refers to its tensor, and slice refuses one without looking at
                    // it.
                    .filter(place -> op.types.get(0) != Index.class)
                    .filter(place -> !op.method.getName().equals("slice") || place == 0)
                    .forEach(
                        place ->
                            op.assertRefuses(
                                place,
                                holding(op.types.get(place), closed),
                                TensorClosedException.class)));
  }

  @Test
  void aWriteToAReadOnlyViewIsRefused() {
    Tensor base = Samples.matrix();
    Stream<Op> writes =
        ops().filter(op -> op.method.getName().matches(".*InPlace|set.*|fill|assign|copyFrom"));
    assertThat(writes)
        .hasSizeGreaterThan(50)
        .allSatisfy(
            op -> op.assertRefuses(0, base.broadcastTo(2, 2), UnsupportedOperationException.class));
    assertThat(base.toLongArray()).isEqualTo(Samples.matrix().toLongArray());
  }

  @Test
  void aRankOverTheLimitIsRefused() {
    long[] ones = LongStream.generate(() -> 1).limit(65).toArray();
    Tensor one = Tensor.ones(INT8, 1);
    Tensor highest = one.reshape(Arrays.copyOf(ones, 64));
    Map<String, Supplier<Object>> calls =
        Map.of(
            "zeros", () -> Tensor.zeros(INT8, ones),
            "reshape", () -> one.reshape(ones),
            "broadcastTo", () -> one.broadcastTo(ones),
            "tile", () -> one.tile(ones),
            "expandDims", () -> highest.expandDims(0),
            "stack", () -> Tensor.stack(highest),
            "slice", () -> highest.slice("None"),
            "take", () -> one.expandDims(0).take(highest.subtract(1), 0),
            "tensordot", () -> highest.tensordot(one, 0),
            "quantile", () -> highest.quantile(one.astype(FLOAT32), Axes.of()));
    calls.forEach(
        (name, call) ->
            assertThatIllegalArgumentException()
                .isThrownBy(call::get)
                .withMessageStartingWith(name + ": ")
                .withMessageContainingAll("65", "64"));
  }

  /** A panic would arrive as an {@code IllegalStateException}. */
  @ParameterizedTest
  @MethodSource("ops")
  void wildArgumentsGetAResultOrAnOrdinaryRefusal(Op op) {
    List<List<Supplier<Object>>> samples = op.types.stream().map(Samples::of).toList();
    op.places()
        .forEach(
            place -> {
              for (Supplier<Object> wild : samples.get(place)) {
                check(
                    op,
                    () -> {
                      Object[] arguments = op.ordinary();
                      arguments[place] = wild.get();
                      return arguments;
                    });
              }
            });
    Random random = new Random(op.toString().hashCode());
    for (int i = 0; i < RANDOM_CALLS; i++) {
      check(
          op,
          () -> samples.stream().map(all -> all.get(random.nextInt(all.size())).get()).toArray());
    }
  }

  private static void check(Op op, Supplier<Object[]> makeArguments) {
    try (TensorScope scope = TensorScope.open("wild", 1 << 20)) {
      Object[] arguments = makeArguments.get();
      Throwable failure = op.failure(arguments);
      if (failure != null) {
        assertThat(REFUSALS)
            .as(() -> op + " of " + Arrays.deepToString(arguments) + ": " + failure)
            .contains(failure.getClass());
        op.assertIsNamedIn(failure, arguments);
      }
    }
  }
}
