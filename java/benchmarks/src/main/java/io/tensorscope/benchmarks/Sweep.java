package io.tensorscope.benchmarks;

import io.tensorscope.Tensor;
import io.tensorscope.TensorRandom;
import io.tensorscope.TensorScope;
import io.tensorscope.io.Npy;
import io.tensorscope.io.Npz;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Our end of sweep.py, which compiles the calls and asks for one thing on each line of the input.
 * There are thousands of cases, so a JMH trial for each would take hours.
 */
public final class Sweep {
  /** A batch of calls is made longer until the clock's own time does not count. */
  private static final long LEAST_BATCH_NANOS = 100_000;

  private final List<Function<Map<String, Tensor>, Supplier<Object>>> calls;
  private TensorScope scope = TensorScope.create("operands");
  private Map<String, Tensor> operands = Map.of();

  /** Each call is first bound to the operands, which is not timed. */
  public Sweep(List<Function<Map<String, Tensor>, Supplier<Object>>> calls) {
    this.calls = calls;
  }

  /** Greets with the names of the public methods, and then answers each line with one. */
  public void serve() throws IOException {
    System.out.println(
        Stream.of(Tensor.class, TensorRandom.class)
            .flatMap(type -> Stream.of(type.getMethods()))
            .filter(method -> method.getDeclaringClass() != Object.class)
            .map(Method::getName)
            .collect(Collectors.joining(" ")));
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      String[] words = line.split("\t");
      System.out.println(
          switch (words[0]) {
            case "load" -> load(Path.of(words[1]), words[2]);
            case "save" -> save(bind(words[1]), Path.of(words[2]));
            default -> leastNanos(bind(words[1]), Long.parseLong(words[2]), words.length > 3);
          });
    }
  }

  private Supplier<Object> bind(String number) {
    return calls.get(Integer.parseInt(number)).apply(operands);
  }

  private String load(Path file, String layout) throws IOException {
    scope.close();
    scope = TensorScope.create("operands");
    operands =
        scope.callInside(
            () ->
                Npz.read(file).entrySet().stream()
                    .collect(
                        Collectors.toMap(Map.Entry::getKey, it -> view(it.getValue(), layout))));
    return "loaded";
  }

  private static Tensor view(Tensor stored, String layout) {
    return switch (layout) {
      case "transposed" -> stored.transpose();
      case "stepped" -> stored.slice("..., ::2");
      case "reversed" -> stored.slice("..., ::-1");
      default -> stored;
    };
  }

  /** Says whether the result was a tensor, which is then in the file. */
  private boolean save(Supplier<Object> call, Path file) throws IOException {
    try (TensorScope result = TensorScope.open()) {
      resetTarget();
      if (call.get() instanceof Tensor tensor) {
        Npy.write(file, tensor);
        return true;
      }
      return false;
    }
  }

  /** The least time of a call, with its result freed, in at least three batches. */
  private double leastNanos(Supplier<Object> call, long allowedNanos, boolean writes) {
    double least = Double.POSITIVE_INFINITY;
    long end = System.nanoTime() + allowedNanos;
    for (int batch = 0, size = 1; batch < 3 || System.nanoTime() < end; batch++) {
      if (writes) {
        resetTarget();
      }
      long start = System.nanoTime();
      try (TensorScope results = TensorScope.open()) {
        for (int i = 0; i < size; i++) {
          if (call.get() instanceof Tensor result && !writes) {
            result.close();
          }
        }
      }
      long nanos = System.nanoTime() - start;
      least = Math.min(least, (double) nanos / size);
      size *= nanos < LEAST_BATCH_NANOS && !writes ? 2 : 1;
    }
    return least;
  }

  private void resetTarget() {
    operands.get("w").assign(operands.get("a"));
  }
}
