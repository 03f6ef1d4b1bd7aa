package io.tensorscope.onnx;

import io.tensorscope.internal.Arguments;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/**
 * How a model is run: {@code RunOptions.defaults().outputs("logits")}. It is immutable, so each
 * method returns new options, and one instance serves any number of runs. Calling a method again
 * replaces what it set.
 */
public final class RunOptions {
  private static final RunOptions DEFAULTS = new RunOptions(null, Set.of(), null, 0, null);

  /** Null for all. */
  final Set<String> outputs;

  final Set<String> givenUp;
  final Long seed;

  /** Zero for the native side's default. */
  final long maxLoopPasses;

  final Consumer<? super List<NodeProfile>> profileListener;

  private RunOptions(
      Set<String> outputs,
      Set<String> givenUp,
      Long seed,
      long maxLoopPasses,
      Consumer<? super List<NodeProfile>> profileListener) {
    this.outputs = outputs;
    this.givenUp = givenUp;
    this.seed = seed;
    this.maxLoopPasses = maxLoopPasses;
    this.profileListener = profileListener;
  }

  /** Returns the options of {@link OnnxModel#run(java.util.Map)}. */
  public static RunOptions defaults() {
    return DEFAULTS;
  }

  /**
   * Gives only these outputs, and computes only what they need. An input that they do not need may
   * be left out.
   */
  public RunOptions outputs(Collection<String> names) {
    Set<String> chosen = copy("outputs", names);
    if (chosen.isEmpty()) {
      throw new IllegalArgumentException("outputs: there must be at least one name");
    }
    return new RunOptions(chosen, givenUp, seed, maxLoopPasses, profileListener);
  }

  /** As {@link #outputs(Collection)}. */
  public RunOptions outputs(String... names) {
    return outputs(Arrays.asList(Arguments.present("outputs", "names", names)));
  }

  /**
   * Gives up the tensors of these inputs, such as a key-value cache. A run that succeeds closes
   * them, and one that fails leaves them as they were.
   *
   * <p>An output that extends such an input takes over its memory, and has room to grow. So a cache
   * that goes from each run's outputs to the next one's inputs is not copied for each token. Such
   * an output is a view, which need not be row-major. A tensor that has other views is copied once.
   */
  public RunOptions giveUpInputs(Collection<String> names) {
    return new RunOptions(
        outputs, copy("giveUpInputs", names), seed, maxLoopPasses, profileListener);
  }

  /** As {@link #giveUpInputs(Collection)}. */
  public RunOptions giveUpInputs(String... names) {
    return giveUpInputs(Arrays.asList(Arguments.present("giveUpInputs", "names", names)));
  }

  /**
   * Makes the random operators give the same numbers in each run with this seed and these outputs.
   * Without it, a node that states a seed uses that, and the others differ from run to run.
   */
  public RunOptions seed(long seed) {
    return new RunOptions(outputs, givenUp, seed, maxLoopPasses, profileListener);
  }

  /**
   * Lets the model's loops make this many passes in all, in place of 10 million. A run that needs
   * more throws {@code IllegalStateException}.
   */
  public RunOptions maxLoopPasses(long passes) {
    if (passes < 1) {
      throw new IllegalArgumentException("maxLoopPasses: it must be positive, not " + passes);
    }
    return new RunOptions(outputs, givenUp, seed, passes, profileListener);
  }

  /**
   * Measures the time and memory of each node. After a run that succeeds, {@code listener} gets the
   * nodes that ran, on the caller's thread. If it throws, the run fails.
   */
  public RunOptions onProfile(Consumer<? super List<NodeProfile>> listener) {
    Arguments.present("onProfile", "listener", listener);
    return new RunOptions(outputs, givenUp, seed, maxLoopPasses, listener);
  }

  boolean wants(String output) {
    return outputs == null || outputs.contains(output);
  }

  private static Set<String> copy(String op, Collection<String> names) {
    Arguments.present(op, "names", names).forEach(name -> Arguments.present(op, "a name", name));
    return Set.copyOf(names);
  }
}
