package io.tensorscope;

import io.tensorscope.MemoryReport.ScopeUsage;
import io.tensorscope.MemoryReport.TensorUsage;
import io.tensorscope.internal.ReportCalls;
import io.tensorscope.internal.Usage;
import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

/** Takes a {@link MemoryReport}. Scopes and tensors that close meanwhile are left out. */
final class Reports {
  // The figures of a scope, as the native side lists them.
  private static final int ID = 0;
  private static final int PARENT = 1;
  private static final int USED = 2;
  private static final int PEAK = 3;
  private static final int LIMIT = 4;
  private static final int RESERVED = 5;

  private static final Comparator<ScopeUsage> LARGEST_FIRST =
      Comparator.comparingLong(scope -> -Math.max(scope.usedBytes(), scope.reservedBytes()));

  private Reports() {}

  record Report(
      long usedBytes,
      long peakBytes,
      long cachedBytes,
      long mappedBytes,
      long spilledBytes,
      long unspentReservedBytes,
      long limitBytes,
      String limitSource,
      long tensorCount,
      List<ScopeUsage> scopes,
      ScopeUsage unscoped)
      implements MemoryReport {
    @Override
    public String toString() {
      return ReportText.of(this);
    }
  }

  record Scope(
      String name,
      long usedBytes,
      long peakBytes,
      OptionalLong limitBytes,
      long reservedBytes,
      long tensorCount,
      List<TensorUsage> largestTensors,
      List<ScopeUsage> children)
      implements ScopeUsage {
    @Override
    public String toString() {
      return ReportText.of(this);
    }
  }

  record Entry(DType dtype, Shape shape, long bytes, Optional<String> madeAt)
      implements TensorUsage {
    @Override
    public String toString() {
      return ReportText.of(this);
    }
  }

  static MemoryReport take() {
    Usage usage = Usage.now();
    long unscoped = ReportCalls.unscopedBytes();
    long[] figures = {0, 0, unscoped, unscoped, -1, 0};
    return new Report(
        usage.used(),
        usage.peak(),
        usage.cached(),
        usage.mapped(),
        usage.spilled(),
        usage.reserved(),
        usage.limit(),
        ReportCalls.limitOrigin(),
        ReportCalls.tensorCount(),
        tree(),
        scope("unscoped", figures, ReportCalls.census(0), List.of()));
  }

  /** Links scopes by their parents' ids, without recursion: a tree may be thousands deep. */
  private static List<ScopeUsage> tree() {
    Map<Long, List<ScopeUsage>> childrenOf = new HashMap<>();
    for (long handle : ReportCalls.scopes()) {
      String name = ReportCalls.scopeName(handle);
      long[] figures = ReportCalls.scopeFigures(handle);
      long[] census = ReportCalls.census(handle);
      if (census != null) {
        List<ScopeUsage> children =
            childrenOf.computeIfAbsent(figures[ID], id -> new ArrayList<>());
        childrenOf
            .computeIfAbsent(figures[PARENT], id -> new ArrayList<>())
            .add(scope(name, figures, census, Collections.unmodifiableList(children)));
      }
    }
    childrenOf.values().forEach(children -> children.sort(LARGEST_FIRST));
    return List.copyOf(childrenOf.getOrDefault(0L, List.of()));
  }

  private static Scope scope(
      String name, long[] figures, long[] census, List<ScopeUsage> children) {
    List<TensorUsage> largest = new ArrayList<>();
    for (LongBuffer rest = LongBuffer.wrap(census).position(1); rest.hasRemaining(); ) {
      Optional<String> madeAt = Optional.ofNullable(ReportCalls.origin(rest.get()));
      DType dtype = DType.values()[(int) rest.get()];
      long bytes = rest.get();
      long[] lengths = new long[(int) rest.get()];
      rest.get(lengths);
      largest.add(new Entry(dtype, new Shape(lengths), bytes, madeAt));
    }
    return new Scope(
        name,
        figures[USED],
        figures[PEAK],
        figures[LIMIT] < 0 ? OptionalLong.empty() : OptionalLong.of(figures[LIMIT]),
        figures[RESERVED],
        census[0],
        List.copyOf(largest),
        children);
  }
}
