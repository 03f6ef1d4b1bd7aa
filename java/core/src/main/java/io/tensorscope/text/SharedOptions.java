package io.tensorscope.text;

import io.tensorscope.internal.Arguments;
import java.util.function.Consumer;

/** The options that embedding and reranking share. A null is an option that is not set. */
record SharedOptions(
    String modelFile,
    Integer maxLength,
    LongTexts longTexts,
    Consumer<? super TextProgress> progress) {
  static final SharedOptions UNSET = new SharedOptions(null, null, null, null);

  SharedOptions withModelFile(String name) {
    return new SharedOptions(
        Arguments.present("modelFile", "name", name), maxLength, longTexts, progress);
  }

  SharedOptions withMaxLength(int tokens) {
    return new SharedOptions(modelFile, positive("maxLength", tokens), longTexts, progress);
  }

  SharedOptions withLongTexts(LongTexts policy) {
    return new SharedOptions(
        modelFile, maxLength, Arguments.present("longTexts", "policy", policy), progress);
  }

  SharedOptions withProgress(Consumer<? super TextProgress> listener) {
    return new SharedOptions(
        modelFile, maxLength, longTexts, Arguments.present("onProgress", "listener", listener));
  }

  /** These, except where {@code later} has an option set. The listeners of both are told. */
  SharedOptions overriddenBy(SharedOptions later) {
    Consumer<TextProgress> both =
        report -> {
          progress.accept(report);
          later.progress.accept(report);
        };
    boolean hasTwo = progress != null && later.progress != null && progress != later.progress;
    return new SharedOptions(
        latest(modelFile, later.modelFile),
        latest(maxLength, later.maxLength),
        latest(longTexts, later.longTexts),
        hasTwo ? both : later.progress != null ? later.progress : progress);
  }

  void requireNoFile(String op) {
    if (modelFile != null) {
      throw new IllegalArgumentException(
          op + ": modelFile names a file in a folder, and this model comes from a stream");
    }
  }

  void requireSameFile(String op, SharedOptions call) {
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
