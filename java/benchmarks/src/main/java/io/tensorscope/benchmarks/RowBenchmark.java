package io.tensorscope.benchmarks;

import io.tensorscope.TensorScope;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** Times a {@link Row}, with its result allocated and freed as a user's would be. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
public class RowBenchmark {
  /** The name of a class that is a {@link Library}. */
  @Param("Jobs")
  public String library;

  /** The name of a job in rows.py. */
  @Param("add")
  public String job;

  /** Holds the inputs, and gets result.npy for the peers to check. */
  @Param(".")
  public String folder;

  private Row<?> row;
  private TensorScope iteration;

  @Setup(Level.Trial)
  public void prepare() throws Exception {
    row = Row.prepare(library, job, folder);
  }

  @Setup(Level.Iteration)
  public void openScope() {
    iteration = TensorScope.open("iteration");
  }

  @Benchmark
  public Object run() throws Exception {
    return row.run();
  }

  @TearDown(Level.Iteration)
  public void closeScope() {
    iteration.close();
  }

  /** Last, so that the result that is checked comes from compiled code and reused memory. */
  @TearDown(Level.Trial)
  public void finish() throws Exception {
    row.finish();
  }
}
