package io.tensorscope.springai;

import io.tensorscope.LimitKind;
import io.tensorscope.ScopeOptions;
import io.tensorscope.TensorOutOfMemoryException;
import io.tensorscope.TensorScope;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;

/** Gives each request a scope with a limit, and counts those that are refused memory. */
public final class RequestLimit {
  private final ScopeOptions options;
  private final Map<LimitKind, LongAdder> refusals = new EnumMap<>(LimitKind.class);

  /** Makes a limit on the native memory of one request. A model's weights are not part of it. */
  public RequestLimit(long bytes) {
    options = ScopeOptions.named("request").limit(bytes);
    for (LimitKind kind : LimitKind.values()) {
      refusals.put(kind, new LongAdder());
    }
  }

  /** Returns how many requests have failed at a limit of this kind. */
  public long refusals(LimitKind kind) {
    return refusals.get(kind).sum();
  }

  <T> T call(Supplier<T> request) {
    try (TensorScope scope = TensorScope.open(options)) {
      return request.get();
    } catch (TensorOutOfMemoryException refusal) {
      refusals.get(refusal.limitKind()).increment();
      throw refusal;
    }
  }
}
