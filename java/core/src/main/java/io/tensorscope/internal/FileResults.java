package io.tensorscope.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tensorscope.DType;
import io.tensorscope.Shape;
import io.tensorscope.Tensor;
import io.tensorscope.internal.JavaHeap.Remedy;
import io.tensorscope.io.TensorInfo;
import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Converts the results of {@code FileCalls}. */
final class FileResults {
  private FileResults() {}

  static TensorInfo info(long[] numbers) {
    return nextInfo(LongBuffer.wrap(numbers));
  }

  static Map<String, TensorInfo> infos(Object[] namesAndNumbers) {
    LongBuffer numbers = LongBuffer.wrap((long[]) namesAndNumbers[1]);
    return toMap((byte[]) namesAndNumbers[0], texts -> nextInfo(numbers));
  }

  static Map<String, Tensor> tensors(ScopeState scope, Tensor operand, Object[] namesAndHandles) {
    Tensor[] tensors = Results.tensors(scope, operand, (long[]) namesAndHandles[1]);
    try {
      Iterator<Tensor> values = Arrays.asList(tensors).iterator();
      return toMap((byte[]) namesAndHandles[0], texts -> values.next());
    } catch (RuntimeException | Error failure) {
      for (Tensor tensor : tensors) {
        tensor.close();
      }
      throw failure;
    }
  }

  static List<String> names(byte[] names) {
    return new ArrayList<>(toMap(names, texts -> null).keySet());
  }

  static Map<String, String> pairs(byte[] keysAndValues) {
    return toMap(keysAndValues, Iterator::next);
  }

  /** Makes a map whose keys are among {@code texts}, which {@code value} may also draw on. */
  private static <T> Map<String, T> toMap(byte[] texts, Function<Iterator<String>, T> value) {
    try {
      Map<String, T> map = new LinkedHashMap<>();
      for (Iterator<String> rest = decode(texts).iterator(); rest.hasNext(); ) {
        map.put(rest.next(), value.apply(rest));
      }
      return map;
    } catch (OutOfMemoryError dropped) {
      // Frameworks treat an Error anywhere in the chain of causes as fatal.
      throw JavaHeap.refusal("read", "a file's names and metadata", texts.length, Remedy.FREE_HEAP);
    }
  }

  /** Reads a dtype, a rank and then a shape. */
  private static TensorInfo nextInfo(LongBuffer numbers) {
    DType dtype = Results.dtype((int) numbers.get());
    long[] shape = new long[(int) numbers.get()];
    numbers.get(shape);
    return new TensorInfo(dtype, Shape.of(shape));
  }

  private static List<String> decode(byte[] bytes) {
    List<String> texts = new ArrayList<>();
    int start = 0;
    for (int end = 0; end < bytes.length; end++) {
      if (bytes[end] == FileArguments.TERMINATOR) {
        texts.add(new String(bytes, start, end - start, UTF_8));
        start = end + 1;
      }
    }
    return texts;
  }
}
