package io.tensorscope;

import io.tensorscope.internal.Arguments;
import io.tensorscope.internal.ScopeTerms;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/**
 * How to make a scope: {@code ScopeOptions.named("request").limit(256L << 20)}. It is immutable, so
 * each method returns new options, and one value can make many scopes.
 */
public final class ScopeOptions {
  static final ScopeOptions DEFAULTS = new ScopeOptions(ScopeTerms.NONE, null);

  final ScopeTerms terms;
  final TensorScope parent;

  private ScopeOptions(ScopeTerms terms, TensorScope parent) {
    this.terms = terms;
    this.parent = parent;
  }

  /** Options with the name by which messages refer to the scope. It is cut at 256 characters. */
  public static ScopeOptions named(String name) {
    return new ScopeOptions(ScopeTerms.NONE.named(Arguments.present("named", "name", name)), null);
  }

  /** Limits the bytes that the scope and its descendants may hold together. */
  public ScopeOptions limit(long bytes) {
    if (bytes < 0) {
      throw new IllegalArgumentException("limit: the limit is negative: " + bytes);
    }
    return new ScopeOptions(terms.limited(bytes), parent);
  }

  /** Makes the scope a child of {@code parent}: it counts against its limit, and closes with it. */
  public ScopeOptions parent(TensorScope parent) {
    return new ScopeOptions(terms, Arguments.present("parent", "parent", parent));
  }

  /**
   * Sets {@code bytes} aside for the scope, so that no other can take them until it closes. They
   * count as used for its ancestors and the process. This is no limit: the scope may use more.
   *
   * <p>Making the scope waits until there is room, behind earlier requests under the same limit,
   * unless the first of those waits for memory that the caller's own scopes hold. It throws {@link
   * TensorOutOfMemoryException} when the time is up, or at once if the bytes could never fit, and
   * {@link TensorInterruptedException} if its thread is interrupted meanwhile.
   */
  public ScopeOptions reserve(long bytes, Duration timeout) {
    if (bytes < 0 || Arguments.present("reserve", "timeout", timeout).isNegative()) {
      throw new IllegalArgumentException(
          "reserve: neither may be negative: " + bytes + " bytes within " + timeout);
    }
    return new ScopeOptions(terms.reserving(bytes, TimeUnit.NANOSECONDS.convert(timeout)), parent);
  }

  /**
   * Stops the ops of the scope and its descendants once {@code timeout} has passed since the scope
   * was made. A running op stops, and each later one fails at once, with {@link
   * TensorTimeoutException}. An op that writes in place either finishes or changes nothing.
   *
   * <p>The wait for a reservation counts towards the time, and ends with it. The scope stays open,
   * and its tensors can still be read, moved and closed. A descendant cannot extend the time.
   */
  public ScopeOptions timeout(Duration timeout) {
    if (Arguments.present("timeout", "timeout", timeout).isNegative()) {
      throw new IllegalArgumentException("timeout: the timeout is negative: " + timeout);
    }
    return new ScopeOptions(terms.timed(TimeUnit.NANOSECONDS.convert(timeout)), parent);
  }

  /**
   * Lets an interrupt stop the ops of the scope and its descendants. While its thread's interrupt
   * flag is set, a running op stops, and a new one fails at once, with {@link
   * TensorInterruptedException}. The flag stays set, and other threads' ops go on. An op that
   * writes in place either finishes or changes nothing.
   *
   * <p>Under Kotlin's {@code withTensorScope} or {@code asContextElement}, cancelling a coroutine
   * stops its ops too, with its {@code CancellationException}.
   */
  public ScopeOptions interruptible() {
    return new ScopeOptions(terms.interruptibly(), parent);
  }

  /**
   * Backs the large tensors of the scope and its descendants by files in {@code folder}, when a
   * memory limit has no room for them. A large tensor has at least 256 KiB. Every op works on such
   * a tensor, at the speed of the page cache or the disk, and no file outlives it.
   *
   * <p>Making the scope throws {@link IllegalArgumentException} if files cannot be made there, or
   * if the folder is on tmpfs, which is memory. A full disk gives {@link LimitKind#DISK}.
   */
  public ScopeOptions spillTo(Path folder) {
    return new ScopeOptions(terms.spilling(Arguments.present("spillTo", "folder", folder)), parent);
  }
}
