package io.tensorscope.spark;

import io.tensorscope.TensorMemory;
import io.tensorscope.TensorScope;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.package$;
import org.apache.spark.util.TaskCompletionListener;

/** What this JVM holds for the Spark application whose tasks it runs. */
final class ExecutorState {
  private static ExecutorState latest;

  private final SparkEnv application;
  private final MemorySettings settings;
  private final Map<Long, TensorScope> taskScopes = new ConcurrentHashMap<>();
  private final SharedValues values = new SharedValues();

  private ExecutorState(SparkEnv application) {
    this.application = application;
    settings =
        new MemorySettings(
            application.conf(),
            package$.MODULE$.SPARK_VERSION(),
            Runtime.getRuntime().availableProcessors());
    if (System.getProperty("tensorscope.memory.limit") == null) {
      long limit = settings.executorLimit();
      if (limit < TensorMemory.limitBytes()) {
        TensorMemory.setLimitBytes(limit);
      }
    }
  }

  static synchronized ExecutorState get() {
    SparkEnv application = SparkEnv.get();
    // In local mode one JVM may run several applications in turn.
    if (latest != null && latest.application != application) {
      latest.values.close();
      latest = null;
    }
    if (latest == null) {
      latest = new ExecutorState(application);
    }
    return latest;
  }

  /** The scope that has the task's limit, and closes when the task ends. */
  TensorScope scopeOf(TaskContext task) {
    long id = task.taskAttemptId();
    TensorScope known = taskScopes.get(id);
    if (known != null) {
      return known;
    }
    // Spark calls a listener at once if the task has ended, so it cannot be added in the map's
    // lock.
    TensorScope scope = taskScopes.computeIfAbsent(id, absent -> newScope(task));
    TaskCompletionListener closer =
        ended -> {
          taskScopes.remove(id);
          scope.close();
        };
    task.addTaskCompletionListener(closer);
    return scope;
  }

  SharedValues values() {
    return values;
  }

  private TensorScope newScope(TaskContext task) {
    return TensorScope.create(
        "partition %d of stage %d (see %s)"
            .formatted(task.partitionId(), task.stageId(), settings.taskLimitSetting()),
        settings.taskLimit(TensorMemory.limitBytes(), task.cpus()));
  }
}
