package io.tensorscope.springai;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.tensorscope.LimitKind;
import io.tensorscope.TensorMemory;
import java.util.Locale;
import java.util.function.Supplier;

/** Gauges of the library's memory, and a count of the requests that were refused. */
final class TensorScopeMetrics implements MeterBinder {
  private final RequestLimit limit;

  TensorScopeMetrics(RequestLimit limit) {
    this.limit = limit;
  }

  @Override
  public void bindTo(MeterRegistry registry) {
    gauge(registry, "used", "in use by tensors, models and running ops", TensorMemory::usedBytes);
    gauge(registry, "peak", "that has been in use at once", TensorMemory::peakBytes);
    gauge(registry, "cached", "that is free and kept for reuse", TensorMemory::cachedBytes);
    gauge(registry, "limit", "that may be in use", TensorMemory::limitBytes);
    for (LimitKind kind : LimitKind.values()) {
      FunctionCounter.builder("tensorscope.requests.refused", limit, it -> it.refusals(kind))
          .description("Requests that failed for want of memory")
          .tag("limit", kind.name().toLowerCase(Locale.ROOT))
          .register(registry);
    }
  }

  private static void gauge(
      MeterRegistry registry, String name, String which, Supplier<Number> bytes) {
    Gauge.builder("tensorscope.memory." + name, bytes)
        .description("Native memory " + which)
        .baseUnit("bytes")
        .register(registry);
  }
}
