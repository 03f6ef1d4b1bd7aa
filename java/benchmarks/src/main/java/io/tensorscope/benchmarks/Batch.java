package io.tensorscope.benchmarks;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.options.CommandLineOptions;

/**
 * Runs JMH once for each line of its input, whose options are separated by tabs. Some peers take
 * seconds to start, so that a JVM for each row would take longer than the rows.
 */
public final class Batch {
  private Batch() {}

  public static void main(String[] args) throws Exception {
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line : input.lines().toList()) {
      new Runner(new CommandLineOptions(line.split("\t"))).run();
    }
  }
}
