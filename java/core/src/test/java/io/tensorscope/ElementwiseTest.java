package io.tensorscope;

import static io.tensorscope.DType.BOOL;
import static io.tensorscope.DType.FLOAT32;
import static io.tensorscope.DType.FLOAT64;
import static io.tensorscope.DType.INT64;
import static io.tensorscope.DType.UINT8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.tensorscope.internal.BinaryOp;
import io.tensorscope.internal.UnaryOp;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Every row of the op tables needs a Java method of its name, and a line of NumPy's answers. */
@ExtendWith(NoLeaks.class)
class ElementwiseTest {
  private static final double[] FLOATS = {-1.5, 0, 0.75, 2.25, Double.POSITIVE_INFINITY};
  private static final long[] LEFT = {-7, 0, 3, 5, 2};
  private static final long[] RIGHT = {2, 1, 3, 0, 4};

  /** Of {@link #FLOATS}, or of {@link #LEFT} for a bit operation. */
  private static final Map<String, double[]> UNARY =
      parse(
          """
          abs | 1.5 0 0.75 2.25 Infinity
          negative | 1.5 -0 -0.75 -2.25 -Infinity
          positive | -1.5 0 0.75 2.25 Infinity
          conj | -1.5 0 0.75 2.25 Infinity
          sign | -1 0 1 1 1
          square | 2.25 0 0.5625 5.0625 Infinity
          reciprocal | -0.6666667 Infinity 1.333333 0.4444444 0
          sqrt | NaN 0 0.8660254 1.5 Infinity
          ceil | -1 0 1 3 Infinity
          floor | -2 0 0 2 Infinity
          trunc | -1 0 0 2 Infinity
          round | -2 0 1 2 Infinity
          exp | 0.2231302 1 2.117 9.487736 Infinity
          expm1 | -0.7768698 0 1.117 8.487736 Infinity
          log | NaN -Infinity -0.2876821 0.8109302 Infinity
          log1p | NaN 0 0.5596158 1.178655 Infinity
          log2 | NaN -Infinity -0.4150375 1.169925 Infinity
          log10 | NaN -Infinity -0.1249387 0.3521825 Infinity
          erf | -0.9661051 0 0.7111556 0.9985373 1
          sin | -0.997495 0 0.6816388 0.7780732 NaN
          cos | 0.0707372 1 0.7316889 -0.6281736 NaN
          tan | -14.10142 0 0.9315965 -1.238628 NaN
          asin | NaN 0 0.8480621 NaN NaN
          acos | NaN 1.570796 0.7227342 NaN NaN
          atan | -0.9827937 0 0.6435011 1.152572 1.570796
          sinh | -2.129279 0 0.8223167 4.691168 Infinity
          cosh | 2.35241 1 1.294683 4.796568 Infinity
          tanh | -0.9051483 0 0.635149 0.9780261 1
          asinh | -1.194763 0 0.6931472 1.550158 Infinity
          acosh | NaN NaN NaN 1.450575 Infinity
          atanh | NaN 0 0.9729551 NaN NaN
          isfinite | 1 1 1 1 0
          isinf | 0 0 0 0 1
          isnan | 0 0 0 0 0
          signbit | 1 0 0 0 0
          logicalNot | 0 1 0 0 0
          bitwiseInvert | 6 -1 -4 -6 -3
          """);

  /** Of {@link #LEFT} and {@link #RIGHT}. */
  private static final Map<String, double[]> BINARY =
      parse(
          """
          add | -5 1 6 5 6
          subtract | -9 -1 0 5 -2
          multiply | -14 0 9 0 8
          divide | -3.5 0 1 Infinity 0.5
          floorDivide | -4 0 1 0 0
          remainder | 1 0 0 0 2
          pow | 49 0 27 1 16
          maximum | 2 1 3 5 4
          minimum | -7 0 3 0 2
          atan2 | -1.292497 0 0.7853982 1.570796 0.4636476
          hypot | 7.28011 1 4.242641 5 4.472136
          logaddexp | 2.000123 1.313262 3.693147 5.006715 4.126928
          copysign | 7 0 3 5 2
          nextafter | -6.999999999999999 5e-324 3.0 4.999999999999999 2.0000000000000004
          equal | 0 0 1 0 0
          notEqual | 1 1 0 1 1
          less | 1 1 0 0 1
          lessEqual | 1 1 1 0 1
          greater | 0 0 0 1 0
          greaterEqual | 0 0 1 1 0
          logicalAnd | 1 0 1 0 1
          logicalOr | 1 1 1 1 1
          logicalXor | 0 1 0 1 0
          bitwiseAnd | 0 0 3 0 0
          bitwiseOr | -5 1 3 5 6
          bitwiseXor | -5 1 0 5 6
          bitwiseLeftShift | -28 0 24 5 32
          bitwiseRightShift | -2 0 0 5 0
          """);

  private static Map<String, double[]> parse(String table) {
    return table
        .lines()
        .map(line -> line.split(" \\| "))
        .collect(Collectors.toMap(cells -> cells[0], cells -> numbers(cells[1])));
  }

  private static double[] numbers(String text) {
    return Arrays.stream(text.split(" ")).mapToDouble(Double::parseDouble).toArray();
  }

  private static Tensor call(String name, Tensor receiver, Tensor... others) throws Exception {
    Class<?>[] types = Stream.of(others).map(Object::getClass).toArray(Class<?>[]::new);
    return (Tensor) Tensor.class.getMethod(name, types).invoke(receiver, (Object[]) others);
  }

  private static void assertClose(Tensor result, double[] expected) {
    double[] actual = result.toDoubleArray();
    assertThat(actual).hasSameSizeAs(expected);
    for (int i = 0; i < actual.length; i++) {
      if (Double.compare(actual[i], expected[i]) != 0) {
        assertThat(expected[i]).as("%s at %d", result, i).isFinite();
        assertThat(actual[i]).isCloseTo(expected[i], withinPercentage(1e-4));
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void aUnaryOpGivesNumPysAnswers(UnaryOp op) throws Exception {
    String name = op.toString();
    Tensor x = name.startsWith("bitwise") ? Tensor.of(LEFT) : Tensor.of(FLOATS);
    assertClose(call(name, x), UNARY.get(name));
  }

  @ParameterizedTest
  @EnumSource
  void aBinaryOpGivesNumPysAnswers(BinaryOp op) throws Exception {
    String name = op.toString();
    assertClose(call(name, Tensor.of(LEFT), Tensor.of(RIGHT)), BINARY.get(name));
  }

  static Stream<Method> methodsOfOneArgument() {
    return Stream.of(
            ArithmeticOps.class,
            MathOps.class,
            ComparisonOps.class,
            LogicOps.class,
            BitwiseOps.class,
            InPlaceOps.class)
        .flatMap(family -> Stream.of(family.getDeclaredMethods()))
        .filter(method -> method.getParameterCount() == 1 && !method.getName().endsWith("Close"));
  }

  @ParameterizedTest
  @MethodSource("methodsOfOneArgument")
  void scalarReversedAndInPlaceFormsAgreeWithThePlainOne(Method method) throws Exception {
    String name = method.getName();
    String plain = name.replaceAll("^reverse|InPlace$", "");
    plain = Character.toLowerCase(plain.charAt(0)) + plain.substring(1);
    Tensor x = Tensor.of(new long[] {0, 1, 2, 3, 7});
    x = plain.startsWith("bitwise") ? x : x.astype(FLOAT64);

    Class<?> type = method.getParameterTypes()[0];
    Tensor other = type == boolean.class ? Tensor.scalar(true) : Tensor.scalar(3L);
    Object argument =
        Map.of(Tensor.class, other, long.class, 3L, double.class, 3.0, boolean.class, true)
            .get(type);
    Tensor expected = name.startsWith("reverse") ? call(plain, other, x) : call(plain, x, other);

    Tensor actual = (Tensor) method.invoke(x, argument);
    assertThat(actual.dtype()).isEqualTo(expected.dtype());
    assertThat(actual.toDoubleArray()).isEqualTo(expected.toDoubleArray());
    assertThat(actual == x).isEqualTo(name.endsWith("InPlace"));
  }

  @Test
  void aLargeWholeExponentLosesNoDigits() {
    double power = Tensor.scalar(1.0000001).pow(Tensor.scalar(1e8)).getDouble();

    assertThat(power).isCloseTo(StrictMath.pow(1.0000001, 1e8), withinPercentage(1e-13));
  }

  @Test
  void javaScalarsAreWeakAndScalarTensorsAreNot() {
    Tensor bytes = Tensor.ones(UINT8, 2);
    assertThat(bytes.add(255).toLongArray()).containsExactly(0, 0);
    assertThat(bytes.add(Tensor.scalar(255L)).toLongArray()).containsExactly(256, 256);
    assertThat(bytes.multiply(0.5).dtype()).isEqualTo(FLOAT64);
    assertThat(Tensor.ones(FLOAT32, 2).multiply(0.5).dtype()).isEqualTo(FLOAT32);
    assertThat(Tensor.ones(BOOL, 2).bitwiseAnd(true).dtype()).isEqualTo(BOOL);
    assertThat(Tensor.ones(BOOL, 2).bitwiseAnd(1).dtype()).isEqualTo(INT64);
  }

  @Test
  void whereTakesTensorsOrScalarsOnEitherSide() {
    Tensor x = Tensor.of(new float[] {-2, 3});
    Tensor positive = x.greater(0);
    assertThat(Tensor.where(positive, x, x.negative()).toFloatArray()).containsExactly(2, 3);
    assertThat(Tensor.where(positive, x, 7).toFloatArray()).containsExactly(7, 3);
    assertThat(Tensor.where(positive, x, 0.5).toFloatArray()).containsExactly(0.5f, 3);
    assertThat(Tensor.where(positive, x, true).toFloatArray()).containsExactly(1, 3);
    assertThat(Tensor.where(positive, 7, x).toFloatArray()).containsExactly(-2, 7);
    assertThat(Tensor.where(positive, 0.5, x).toFloatArray()).containsExactly(-2, 0.5f);
    assertThat(Tensor.where(positive, true, x).toFloatArray()).containsExactly(-2, 1);
    assertThat(Tensor.where(positive, 1, -1).toLongArray()).containsExactly(-1, 1);
    assertThat(Tensor.where(positive, 0.5, 2).toDoubleArray()).containsExactly(2, 0.5);
  }

  @Test
  void clipTakesTensorsOrScalars() {
    Tensor x = Tensor.of(LEFT);
    assertThat(x.clip(1, 4).toLongArray()).containsExactly(1, 1, 3, 4, 2);
    assertThat(x.clip(0, 2.5).toDoubleArray()).containsExactly(0, 0, 2.5, 2.5, 2);
    assertThat(x.clip(Tensor.scalar(0L), Tensor.of(RIGHT)).toLongArray())
        .containsExactly(0, 0, 3, 0, 2);
  }

  @Test
  void closenessHasNumPysDefaults() {
    Tensor x = Tensor.of(new double[] {1 + 9e-6, 1 + 2e-5, 9e-9, 2e-8, Double.NaN});
    Tensor expected = Tensor.of(new double[] {1, 1, 0, 0, Double.NaN});
    assertThat(x.isClose(expected).toLongArray()).containsExactly(1, 0, 1, 0, 0);
    assertThat(x.isClose(expected, 1e-4, 0, true).toLongArray()).containsExactly(1, 1, 0, 0, 1);
    assertThat(x.allClose(expected, 1e-4, 1e-7, true)).isTrue();
    assertThat(x.allClose(expected, 1e-4, 1e-7)).isFalse();
    assertThat(x.slice(":1").allClose(expected.slice(":1"))).isTrue();
  }

  @Test
  void anInPlaceOpWritesThroughAViewThatOverlapsItsOperand() {
    Tensor x = Tensor.of(new int[] {1, 2, 3, 4});
    x.slice("1:").addInPlace(x.slice(":-1")).multiplyInPlace(10);
    assertThat(x.toIntArray()).containsExactly(1, 30, 50, 70);
  }

  @Test
  void badOperandsAreRefusedByName() {
    Tensor bytes = Tensor.ones(UINT8, 2);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> bytes.floorDivide(Tensor.of(LEFT)))
        .withMessage("floorDivide: cannot broadcast [2] with [5]");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> bytes.reverseSubtract(256))
        .withMessage("reverseSubtract: 256 is out of range for uint8");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> bytes.addInPlace(0.5))
        .withMessageStartingWith("addInPlace: a float64 result cannot be stored in uint8[2]");
    assertThatThrownBy(() -> bytes.broadcastTo(3, 2).addInPlace(1))
        .isInstanceOf(UnsupportedOperationException.class);
    assertThatThrownBy(() -> bytes.add(null))
        .isInstanceOf(NullPointerException.class)
        .hasMessageStartingWith("add: ");
    assertThat(bytes.toLongArray()).containsExactly(1, 1);
  }

  /** The kernels read such rows where they lie, beside inputs that are gathered or converted. */
  @Test
  void longRowsOfASliceGiveWhatTheirCopyGives() {
    Tensor grid = TensorRandom.seeded(1).normal(FLOAT32, 101, 140);
    for (String rows : List.of("1:, 3:-4", "99::-1, :133")) {
      Tensor x = grid.slice(rows);
      Tensor other = grid.slice(":-1, 7:");
      for (Tensor y :
          List.of(other, other.copy(), other.slice("0"), other.slice(":, :1"), other.greater(0))) {
        float[] expected = x.copy().add(y.copy()).toFloatArray();

        assertThat(x.add(y).toFloatArray()).isEqualTo(expected);
        assertThat(y.add(x).toFloatArray()).isEqualTo(expected);
        assertThat(grid.copy().slice(rows).addInPlace(y).toFloatArray()).isEqualTo(expected);
        assertThat(x.less(y).toBooleanArray()).isEqualTo(x.copy().less(y.copy()).toBooleanArray());
      }
      assertThat(x.exp().toFloatArray()).isEqualTo(x.copy().exp().toFloatArray());
    }
  }
}
