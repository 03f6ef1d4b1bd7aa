package io.tensorscope.benchmarks;

import io.tensorscope.Tensor;
import io.tensorscope.TensorScope;
import io.tensorscope.io.Npy;
import java.io.IOException;
import java.nio.file.Path;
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

/** Times one of the {@link Jobs}, with its result allocated and freed as a user's would be. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
public class RowBenchmark {
  /** The name of a job in {@link Jobs}. */
  @Param("add")
  public String job;

  /** Holds the inputs, and gets result.npy for the peers to check. */
  @Param(".")
  public String folder;

  private Jobs.Job timed;
  private Inputs inputs;
  private TensorScope iteration;

  @Setup(Level.Trial)
  public void prepare() throws IOException {
    timed = Jobs.job(job);
    inputs = TensorScope.create("inputs").callInside(() -> Inputs.read(Path.of(folder)));
  }

  @Setup(Level.Iteration)
  public void openScope() {
    iteration = TensorScope.open("iteration");
  }

  @Benchmark
  public void run() throws IOException {
    timed.run(inputs).close();
  }

  @TearDown(Level.Iteration)
  public void closeScope() {
    iteration.close();
  }

  /** Last, so that the result that is checked comes from compiled code and reused memory. */
  @TearDown(Level.Trial)
  public void saveResult() throws IOException {
    try (Tensor result = TensorScope.compute(() -> timed.run(inputs))) {
      Npy.write(Path.of(folder, "result.npy"), result);
    }
  }
}
