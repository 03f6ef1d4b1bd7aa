package io.tensorscope.internal;

import java.nio.file.Path;

/**
 * What a scope is made with, besides its parent.
 *
 * @param name null for none
 * @param limit negative for none
 * @param reservation negative for none
 * @param timeoutNanos how long the reservation may wait
 * @param spillFolder null for none
 */
public record ScopeTerms(
    String name, long limit, long reservation, long timeoutNanos, Path spillFolder) {
  /** No name, limit, reservation or folder. */
  public static final ScopeTerms NONE = new ScopeTerms(null, -1, -1, 0, null);

  /** Longer names are cut, which bounds what the native side keeps for a scope. */
  private static final int MAX_NAME_LENGTH = 256;

  /** These terms with a name. */
  public ScopeTerms named(String text) {
    int end =
        text.length() > MAX_NAME_LENGTH
            ? text.offsetByCodePoints(MAX_NAME_LENGTH + 1, -1)
            : text.length();
    return new ScopeTerms(text.substring(0, end), limit, reservation, timeoutNanos, spillFolder);
  }

  /** These terms with a limit. */
  public ScopeTerms limited(long bytes) {
    return new ScopeTerms(name, bytes, reservation, timeoutNanos, spillFolder);
  }

  /** These terms with a reservation. */
  public ScopeTerms reserving(long bytes, long nanos) {
    return new ScopeTerms(name, limit, bytes == 0 ? -1 : bytes, nanos, spillFolder);
  }

  /** These terms with a folder to spill to. */
  public ScopeTerms spilling(Path folder) {
    return new ScopeTerms(name, limit, reservation, timeoutNanos, folder);
  }
}
