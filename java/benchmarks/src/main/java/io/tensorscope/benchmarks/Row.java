package io.tensorscope.benchmarks;

import io.tensorscope.TensorScope;
import io.tensorscope.io.Npy;
import java.nio.file.Path;
import java.util.concurrent.Callable;

/** A job that one library is ready to do on the inputs in a folder. */
final class Row<R> {
  private final TensorScope inputs = TensorScope.create("inputs");
  private final Library<R> library;
  private final Path folder;
  private final Callable<R> call;

  private Row(Library<R> library, String job, Path folder) throws Exception {
    this.library = library;
    this.folder = folder;
    call = library.prepare(job, inputs.callInside(() -> Inputs.read(folder)));
  }

  static Row<?> prepare(String library, String job, String folder) throws Exception {
    return new Row<>(Library.named(library), job, Path.of(folder));
  }

  /** Does the job and frees its result, which is returned so that the JIT cannot drop the work. */
  Object run() throws Exception {
    R result = call.call();
    library.free(result);
    return result;
  }

  /** Does the job once more, leaves result.npy for checking, and frees everything. */
  void finish() throws Exception {
    try (TensorScope scope = TensorScope.open("result")) {
      R result = call.call();
      Npy.write(folder.resolve("result.npy"), library.export(result));
      library.free(result);
    }
    library.release();
    inputs.close();
  }
}
