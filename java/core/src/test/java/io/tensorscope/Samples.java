package io.tensorscope;

import static io.tensorscope.DType.BFLOAT16;
import static io.tensorscope.DType.BOOL;
import static io.tensorscope.DType.COMPLEX128;
import static io.tensorscope.DType.COMPLEX64;
import static io.tensorscope.DType.FLOAT16;
import static io.tensorscope.DType.FLOAT32;
import static io.tensorscope.DType.INT32;
import static io.tensorscope.DType.INT64;
import static io.tensorscope.DType.INT8;
import static io.tensorscope.DType.UINT64;
import static io.tensorscope.DType.UINT8;

import io.tensorscope.fft.Fft;
import io.tensorscope.fft.FftOptions;
import io.tensorscope.linalg.Linalg;
import java.lang.reflect.Array;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Arguments of each type that the ops take. The first is ordinary, and the rest are wild. */
final class Samples {
  private static final long HUGE = 1L << 40;

  private Samples() {}

  static Tensor matrix() {
    return Tensor.of(new long[] {1, 0, 1, 1}, 2, 2);
  }

  /** Each makes a fresh value, since an op may write to it. */
  static List<Supplier<Object>> of(Class<?> type) {
    if (type == Tensor.class) {
      return tensors();
    } else if (type == int.class) {
      return constants(1, 0, -1, 2, -3, 63, 64, 65, Integer.MAX_VALUE, Integer.MIN_VALUE);
    } else if (type == long.class) {
      return constants(1L, 0L, -1L, 2L, 1L << 31, HUGE, 1L << 62, Long.MAX_VALUE, Long.MIN_VALUE);
    } else if (type == double.class) {
      return constants(1.0, 0.0, -1.0, 1e-320, 1e19, 1e308, -1e308, Double.NaN, 1 / 0.0, -1 / 0.0);
    } else if (type == float.class) {
      return constants(1f, Float.NaN);
    } else if (type == boolean.class) {
      return constants(false, true);
    } else if (type == DType.class) {
      return constants(
          FLOAT32, BOOL, UINT8, INT64, UINT64, FLOAT16, BFLOAT16, COMPLEX64, COMPLEX128);
    } else if (type.isEnum()) {
      return constants(type.getEnumConstants());
    } else if (type == String.class) {
      return constants(
          "...",
          "",
          "ij,jk",
          "ii->i",
          "->",
          "0, ::-9223372036854775808",
          "\0\ud800",
          "...,...",
          "i".repeat(999));
    } else if (type == Shape.class) {
      return constants(
          Shape.of(2, 2),
          Shape.of(),
          Shape.of(HUGE),
          Shape.of(HUGE, 0),
          Shape.of(Long.MAX_VALUE),
          Shape.of(ones(64)));
    } else if (type == Axes.class) {
      return constants(
          Axes.of(0),
          Axes.of(),
          Axes.all().keepDims(),
          Axes.of(-1),
          Axes.of(0, 0),
          Axes.of(Integer.MIN_VALUE),
          Axes.of(new int[999]));
    } else if (type == Index.class) {
      return indices();
    } else if (type == Linalg.class || type == Fft.class) {
      return constants((Object) null);
    } else if (type == FftOptions.class) {
      List<Supplier<Object>> options = new ArrayList<>(constants(FftOptions.defaults()));
      options.addAll(map(of(int[].class), it -> FftOptions.defaults().length((int[]) it)));
      options.addAll(map(of(int[].class), it -> FftOptions.defaults().axis((int[]) it)));
      return options;
    } else if (type == Class.class) {
      return constants(
          long[][].class, float[].class, byte[][][].class, Object.class, char[][].class);
    } else if (type == TensorRandom.class) {
      return List.of(() -> TensorRandom.seeded(1));
    } else if (Buffer.class.isAssignableFrom(type)) {
      return List.of(
          () -> ByteBuffer.allocateDirect(8).order(ByteOrder.nativeOrder()),
          () -> ByteBuffer.allocate(8),
          () -> ByteBuffer.allocateDirect(0),
          () -> ByteBuffer.allocateDirect(7).asReadOnlyBuffer());
    } else if (type == List.class) {
      return map(of(Tensor[].class), tensors -> Arrays.asList((Object[]) tensors));
    } else if (type == Object.class || type == Object[].class) {
      return constants(
          new int[2][2],
          new int[2][],
          new String[1],
          Array.newInstance(int.class, Arrays.stream(ones(65)).mapToInt(one -> 1).toArray()));
    } else if (type.isArray()) {
      return arrays(type.getComponentType());
    }
    throw new AssertionError("add samples of " + type);
  }

  private static List<Supplier<Object>> tensors() {
    return List.of(
        Samples::matrix,
        () -> Tensor.scalar(Float.NaN),
        () -> Tensor.scalar(true),
        () -> Tensor.of(new long[] {Long.MAX_VALUE, Long.MIN_VALUE}),
        () -> Tensor.of(new long[] {Long.MAX_VALUE, 1L << 62}),
        () -> Tensor.full(UINT64, Shape.of(2), Double.POSITIVE_INFINITY),
        () -> Tensor.of(new double[] {Double.NaN, 1 / 0.0, 1e308, -1e308}, 2, 2).transpose(),
        () -> Tensor.ones(BFLOAT16, 1).broadcastTo(3, 2, 2),
        () -> Tensor.ofInterleaved(new float[] {1, 2, 3, 4, 0, 0, -1, 5}, 2, 2).transpose(),
        () -> Tensor.ofInterleaved(new double[] {Double.NaN, 1e308, 1 / 0.0, 0, 1, 1}),
        () -> Tensor.zeros(COMPLEX128, HUGE, 0, 0),
        () -> Tensor.ones(BOOL, ones(64)),
        () -> Tensor.ones(INT8, ones(64)),
        () -> Tensor.zeros(INT32, 0),
        () -> Tensor.zeros(FLOAT32, HUGE, 0),
        () -> Tensor.zeros(UINT8, 0, 1L << 62),
        () -> Tensor.zeros(FLOAT16, HUGE, 0, 2));
  }

  private static List<Supplier<Object>> indices() {
    List<Supplier<Object>> indices =
        new ArrayList<>(
            constants(
                Index.all(),
                Index.at(Long.MIN_VALUE),
                Index.at(-1),
                Index.newAxis(),
                Index.ellipsis(),
                Index.range(Long.MAX_VALUE, Long.MIN_VALUE).step(Long.MIN_VALUE),
                Index.from(1).step(Long.MAX_VALUE)));
    indices.addAll(map(tensors(), tensor -> Index.of((Tensor) tensor)));
    return indices;
  }

  /** Each sample, repeated to lengths that are ordinary, empty, and around the greatest rank. */
  private static List<Supplier<Object>> arrays(Class<?> element) {
    List<Supplier<Object>> arrays = new ArrayList<>();
    boolean isNarrow = element == byte.class || element == short.class;
    for (Supplier<Object> sample : isNarrow ? constants((byte) 1) : of(element)) {
      for (int length : new int[] {2, 1, 64, 65}) {
        arrays.add(() -> repeated(element, sample.get(), length));
      }
    }
    arrays.add(() -> Array.newInstance(element, 0));
    return arrays;
  }

  static Object repeated(Class<?> element, Object value, int length) {
    Object array = Array.newInstance(element, length);
    IntStream.range(0, length).forEach(i -> Array.set(array, i, value));
    return array;
  }

  private static long[] ones(int count) {
    return LongStream.generate(() -> 1).limit(count).toArray();
  }

  private static List<Supplier<Object>> constants(Object... values) {
    return Arrays.stream(values).<Supplier<Object>>map(value -> () -> value).toList();
  }

  private static List<Supplier<Object>> map(
      List<Supplier<Object>> samples, UnaryOperator<Object> change) {
    return samples.stream()
        .<Supplier<Object>>map(sample -> () -> change.apply(sample.get()))
        .toList();
  }
}
