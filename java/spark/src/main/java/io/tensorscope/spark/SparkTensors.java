package io.tensorscope.spark;

import io.tensorscope.ScopeOptions;
import io.tensorscope.TensorOutOfMemoryException;
import io.tensorscope.TensorScope;
import java.util.Objects;
import org.apache.spark.TaskContext;

/**
 * Tensor memory that lives as long as a Spark task, or as long as its executor.
 *
 * <pre>{@code
 * batches.map(batch -> {
 *   OnnxModel model = SparkTensors.perExecutor("encoder", () -> OnnxModel.load(Path.of(file)));
 *   try (TensorScope scope = SparkTensors.openTaskScope()) {
 *     return SerializableTensor.of(model.run(Map.of("x", batch.toTensor())).get("y"));
 *   }
 * });
 * }</pre>
 */
public final class SparkTensors {
  private SparkTensors() {}

  /**
   * Makes a scope that is current on this thread until it is closed or the task ends, whether by
   * success, failure or a kill. Open and close one for each record. Leave one open for tensors that
   * a lazy iterator needs throughout.
   *
   * <p>The scopes of one task share a limit, over which an op throws {@link
   * TensorOutOfMemoryException}. It is {@code spark.tensorscope.task.limit} if that is set, and
   * otherwise the task's share of what the JVM leaves of the executor's memory overhead.
   *
   * @throws IllegalStateException if this thread is not running a task
   */
  public static TensorScope openTaskScope() {
    TaskContext task = runningTask("openTaskScope");
    TensorScope parent = ExecutorState.get().scopeOf(task);
    return TensorScope.open(ScopeOptions.named("task").parent(parent));
  }

  /**
   * Returns this executor's value of the given name, such as a model. The first task to ask runs
   * {@code loader} while the others wait. If it throws, its tensors are freed and the next task to
   * ask tries again.
   *
   * <p>A name is shared by the code of one class loader: the one that defined {@code loader}. So
   * clients of Spark Connect that send their own code each have their own names.
   *
   * <p>The value and the loader's tensors stay for as long as the executor, and count against the
   * executor's limit but no task's. Tasks share the value, so none may change it, or close it while
   * others use it.
   *
   * @throws IllegalStateException if this thread is not running a task
   */
  public static <T, E extends Exception> T perExecutor(String name, TensorScope.Task<T, E> loader)
      throws E {
    Objects.requireNonNull(name, "perExecutor: name is null");
    Objects.requireNonNull(loader, "perExecutor: loader is null");
    runningTask("perExecutor");
    return ExecutorState.get().values().get(name, loader);
  }

  private static TaskContext runningTask(String op) {
    TaskContext task = TaskContext.get();
    if (task == null) {
      throw new IllegalStateException(
          op + ": this thread is not running a Spark task; call it in a function such as map's");
    }
    return task;
  }
}
