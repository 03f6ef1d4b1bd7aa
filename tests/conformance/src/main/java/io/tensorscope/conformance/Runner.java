package io.tensorscope.conformance;

import io.tensorscope.DType;
import io.tensorscope.Shape;
import io.tensorscope.Tensor;
import io.tensorscope.TensorMemory;
import io.tensorscope.TensorOutOfMemoryException;
import io.tensorscope.TensorScope;
import io.tensorscope.fft.Fft;
import io.tensorscope.linalg.Linalg;
import io.tensorscope.testing.Faults;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/**
 * Makes the calls that arrive on standard input, and reports what each did. It knows no op and
 * judges nothing: {@code harness/jvm.py} is the other end.
 */
public final class Runner {
  /** Whether each call is first made with each of its allocations failing. */
  private static final boolean SWEEPS = Boolean.getBoolean("tensorscope.test.sweep");

  private Runner() {}

  /** Greets with the signatures that need a case, then answers requests until there are no more. */
  public static void main(String[] args) throws IOException, ReflectiveOperationException {
    DataInputStream in = new DataInputStream(new BufferedInputStream(System.in, 1 << 16));
    DataOutputStream out = new DataOutputStream(new BufferedOutputStream(System.out, 1 << 16));
    Replies.write(out, greeting());
    out.flush();
    while (in.read() >= 0) {
      List<Object> reply;
      try (TensorScope scope = TensorScope.open("case")) {
        reply = answer(new Request(in));
      }
      reply.add(TensorMemory.usedBytes());
      Replies.write(out, reply);
      out.flush();
    }
    if (SWEEPS && Faults.refusals() > 0) {
      System.err.println(Faults.refusals() + " allocations were made to fail");
    }
  }

  private static Object sweep(Request request) throws InvocationTargetException {
    List<Tensor> inputs =
        request.inputs.stream()
            .map(Input::value)
            .filter(Tensor.class::isInstance)
            .map(Tensor.class::cast)
            .toList();
    try {
      return Faults.sweep(inputs, () -> invokeOrRefuse(request.call));
    } catch (TensorOutOfMemoryException byARealLimit) {
      throw new InvocationTargetException(byARealLimit);
    }
  }

  private static Object invokeOrRefuse(Call call) throws InvocationTargetException {
    try {
      return call.invoke();
    } catch (InvocationTargetException failure) {
      if (failure.getCause() instanceof TensorOutOfMemoryException refusal) {
        throw refusal;
      }
      throw failure;
    }
  }

  private static Object greeting() {
    try {
      TensorMemory.usedBytes();
    } catch (RuntimeException notLoaded) {
      return notLoaded.toString();
    }
    return Stream.of(Tensor.class, DType.class, Shape.class, Linalg.class, Fft.class)
        .flatMap(type -> Arrays.stream(type.getMethods()))
        .filter(method -> method.getDeclaringClass().getName().startsWith("io.tensorscope."))
        .map(Call::signature)
        .toList();
  }

  /** The signature called, the result, the exception, and each input's bytes if they changed. */
  private static List<Object> answer(Request request) {
    Object result = null;
    List<String> thrown = null;
    try {
      result = SWEEPS ? sweep(request) : request.call.invoke();
    } catch (InvocationTargetException failure) {
      thrown =
          List.of(failure.getCause().getClass().getName(), "" + failure.getCause().getMessage());
    }
    List<Replies.Snapshot> snapshots = new ArrayList<>();
    Object described = Replies.describe(result, snapshots);
    List<Object> changes = request.inputs.stream().map(Input::change).toList();

    // A result that changes along with the inputs is a view of them.
    request.inputs.forEach(Input::scramble);
    snapshots.forEach(Replies.Snapshot::lookAgain);
    return new ArrayList<>(
        Arrays.asList(Call.signature(request.call.method()), described, thrown, changes));
  }
}
