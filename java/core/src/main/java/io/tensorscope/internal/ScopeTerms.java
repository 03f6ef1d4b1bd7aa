package io.tensorscope.internal;

import java.nio.file.Path;

/**
 * What a scope is made with, besides its parent.
 *
 * @param name null for none
 * @param limit negative for none
 * @param reservation negative for none
 * @param waitNanos how long the reservation may wait
 * @param spillFolder null for none
 * @param timeoutNanos how long its ops may run, or negative for no bound
 * @param isInterruptible whether an interrupt stops its ops, whatever its parent's terms
 */
public record ScopeTerms(
    String name,
    long limit,
    long reservation,
    long waitNanos,
    Path spillFolder,
    long timeoutNanos,
    boolean isInterruptible) {
  /** The terms of a plain scope. */
  public static final ScopeTerms NONE = new ScopeTerms(null, -1, -1, 0, null, -1, false);

  /** Longer names are cut, which bounds what the native side keeps for a scope. */
  private static final int MAX_NAME_LENGTH = 256;

  /** These terms with a name. */
  public ScopeTerms named(String text) {
    int end =
        text.length() > MAX_NAME_LENGTH
            ? text.offsetByCodePoints(MAX_NAME_LENGTH + 1, -1)
            : text.length();
    return new ScopeTerms(
        text.substring(0, end),
        limit,
        reservation,
        waitNanos,
        spillFolder,
        timeoutNanos,
        isInterruptible);
  }

  /** These terms with a limit. */
  public ScopeTerms limited(long bytes) {
    return new ScopeTerms(
        name, bytes, reservation, waitNanos, spillFolder, timeoutNanos, isInterruptible);
  }

  /** These terms with a reservation. */
  public ScopeTerms reserving(long bytes, long nanos) {
    return new ScopeTerms(
        name, limit, bytes == 0 ? -1 : bytes, nanos, spillFolder, timeoutNanos, isInterruptible);
  }

  /** These terms with a folder to spill to. */
  public ScopeTerms spilling(Path folder) {
    return new ScopeTerms(
        name, limit, reservation, waitNanos, folder, timeoutNanos, isInterruptible);
  }

  /** These terms with a timeout. */
  public ScopeTerms timed(long nanos) {
    return new ScopeTerms(name, limit, reservation, waitNanos, spillFolder, nanos, isInterruptible);
  }

  /** These terms, with ops that an interrupt stops. */
  public ScopeTerms interruptibly() {
    return new ScopeTerms(name, limit, reservation, waitNanos, spillFolder, timeoutNanos, true);
  }
}
