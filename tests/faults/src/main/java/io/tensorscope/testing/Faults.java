package io.tensorscope.testing;

import io.tensorscope.Tensor;
import io.tensorscope.TensorMemory;
import io.tensorscope.TensorOutOfMemoryException;
import io.tensorscope.TensorScope;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Injects faults. Its methods are linked only by a native library of Cargo's dev profile. */
public final class Faults {
  private static long refusals;

  private Faults() {}

  /** Makes the nth allocation from now fail, or none. Says if the last order is still to come. */
  public static native boolean failAllocation(long nth);

  /** Runs an op whose workers all panic. */
  public static native void panicOnWorkers();

  /** How many allocations {@link #sweep} has failed. */
  public static long refusals() {
    return refusals;
  }

  /**
   * Calls {@code op} with its first allocation failing, then its second, and so on, and returns the
   * result of the call that has no allocation left to fail.
   *
   * @throws AssertionError if a failure gives anything but the typed exception, leaves bytes or
   *     handles, or changes an input
   */
  public static <T, E extends Exception> T sweep(List<Tensor> inputs, TensorScope.Task<T, E> op)
      throws E {
    List<Object> before = state(inputs);
    for (long nth = 1; ; nth++) {
      failAllocation(nth);
      try {
        T result = op.call();
        require(failAllocation(0), nth, "was ignored");
        return result;
      } catch (TensorOutOfMemoryException refusal) {
        if (failAllocation(0)) {
          throw refusal;
        }
        require(refusal.getCause() == null, nth, "has a cause");
      } catch (Exception other) {
        require(failAllocation(0), nth, "became " + other);
        throw other;
      }
      List<Object> after = state(inputs);
      require(
          after.get(0).equals(before.get(0)), nth, "made " + before.get(0) + " " + after.get(0));
      require(Arrays.deepEquals(after.toArray(), before.toArray()), nth, "changed an input");
      refusals++;
    }
  }

  /** The counts of what is held, and then each input's elements. */
  private static List<Object> state(List<Tensor> inputs) {
    List<Object> state = new ArrayList<>();
    long handles = TensorMemory.report().tensorCount();
    state.add(List.of(TensorMemory.usedBytes(), TensorMemory.mappedBytes(), handles));
    for (Tensor input : inputs) {
      state.add(input.toDoubleArray());
      state.add(input.toLongArray());
    }
    return state;
  }

  private static void require(boolean condition, long nth, String otherwise) {
    if (!condition) {
      throw new AssertionError("the failure of allocation " + nth + " " + otherwise);
    }
  }
}
