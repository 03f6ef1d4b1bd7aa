package io.tensorscope.benchmarks;

import io.tensorscope.Tensor;
import java.util.concurrent.Callable;

/**
 * One library's way to do the jobs of rows.py. An instance serves one row.
 *
 * @param <R> what the library gives as a result
 */
interface Library<R> {
  /** Takes the inputs into the library, which is not timed, and returns the call that is. */
  Callable<R> prepare(String job, Inputs in) throws Exception;

  /** Frees a result as the library's users would. This is timed. */
  void free(R result);

  /** Copies a result, in the reference's layout and dtype, so that it can be checked. */
  Tensor export(R result);

  /** Frees what {@link #prepare} took. */
  void release() throws Exception;

  /** How many threads a peer may use: as many as we do. */
  static int threads() {
    return Integer.getInteger("tensorscope.threads");
  }

  /** Makes an instance of a class in this package. A peer's is only on that peer's classpath. */
  static Library<?> named(String name) throws ReflectiveOperationException {
    Class<?> type = Class.forName(Library.class.getPackageName() + "." + name);
    return (Library<?>) type.getDeclaredConstructor().newInstance();
  }
}
