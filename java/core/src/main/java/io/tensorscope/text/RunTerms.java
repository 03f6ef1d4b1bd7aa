package io.tensorscope.text;

import io.tensorscope.internal.Arguments;
import java.util.function.Consumer;

/** The options that embedding and reranking share. A null is an option that is not set. */
record RunTerms(
    String modelFile,
    Integer maxLength,
    LongTexts longTexts,
    Consumer<? super TextProgress> progress) {
  static final RunTerms UNSET = new RunTerms(null, null, null, null);

  RunTerms withModelFile(String name) {
    return overriddenBy(
        new RunTerms(Arguments.present("modelFile", "name", name), null, null, null));
  }

  RunTerms withMaxLength(int tokens) {
    return overriddenBy(new RunTerms(null, positive("maxLength", tokens), null, null));
  }

  RunTerms withLongTexts(LongTexts policy) {
    return overriddenBy(
        new RunTerms(null, null, Arguments.present("longTexts", "policy", policy), null));
  }

  RunTerms withProgress(Consumer<? super TextProgress> listener) {
    return overriddenBy(
        new RunTerms(null, null, null, Arguments.present("onProgress", "listener", listener)));
  }

  /** These, except where {@code later} has an option set. */
  RunTerms overriddenBy(RunTerms later) {
    return new RunTerms(
        latest(modelFile, later.modelFile),
        latest(maxLength, later.maxLength),
        latest(longTexts, later.longTexts),
        later.progress != null ? later.progress : progress);
  }

  void requireSameFile(String op, RunTerms call) {
    if (call.modelFile != null && !call.modelFile.equals(modelFile)) {
      throw new IllegalArgumentException(op + ": modelFile can be chosen only at loading");
    }
  }

  static <T> T latest(T earlier, T later) {
    return later != null ? later : earlier;
  }

  static int positive(String op, int count) {
    if (count < 1) {
      throw new IllegalArgumentException(op + ": it must be at least 1, not " + count);
    }
    return count;
  }
}
