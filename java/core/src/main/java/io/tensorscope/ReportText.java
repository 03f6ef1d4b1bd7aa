package io.tensorscope;

import static io.tensorscope.internal.ReportCalls.formatBytes;

import io.tensorscope.MemoryReport.ScopeUsage;
import io.tensorscope.MemoryReport.TensorUsage;
import io.tensorscope.internal.ReportCalls;
import java.util.List;

/** A {@link MemoryReport} for people. It lists only so much of a very wide or deep tree. */
final class ReportText {
  private static final int MAX_SIBLINGS = 20;
  private static final int MAX_DEPTH = 16;

  private ReportText() {}

  static String of(MemoryReport report) {
    StringBuilder text = new StringBuilder("Tensor memory: ");
    text.append(formatBytes(report.usedBytes())).append(" used");
    text.append(", peak ").append(formatBytes(report.peakBytes()));
    text.append(", limit ").append(formatBytes(report.limitBytes()));
    text.append(" (from ").append(report.limitSource()).append(")\n  ");
    text.append(formatBytes(report.unspentReservedBytes())).append(" reserved and unspent, ");
    text.append(formatBytes(report.cachedBytes())).append(" cached, ");
    text.append(formatBytes(report.mappedBytes())).append(" mapped, ");
    text.append(formatBytes(report.spilledBytes())).append(" spilled");
    appendScopes(text, report.scopes(), 1);
    ScopeUsage unscoped = report.unscoped();
    if (unscoped.usedBytes() > 0) {
      line(text, 1).append("unscoped: ").append(formatBytes(unscoped.usedBytes())).append(" used");
      text.append(count(unscoped));
      appendTensors(text, unscoped, 2);
    }
    return text.toString();
  }

  static String of(ScopeUsage scope) {
    return "scope "
        + ReportCalls.quote(scope.name())
        + ": "
        + formatBytes(scope.usedBytes())
        + " used, peak "
        + formatBytes(scope.peakBytes())
        + (scope.limitBytes().isPresent()
            ? ", limit " + formatBytes(scope.limitBytes().getAsLong())
            : "")
        + (scope.reservedBytes() > 0 ? ", " + formatBytes(scope.reservedBytes()) + " reserved" : "")
        + count(scope);
  }

  static String of(TensorUsage tensor) {
    String origin = tensor.madeAt().map(site -> " made at " + site).orElse("");
    return formatBytes(tensor.bytes()) + "  " + tensor.dtype() + tensor.shape() + origin;
  }

  private static void appendScopes(StringBuilder text, List<ScopeUsage> scopes, int depth) {
    int listed = depth > MAX_DEPTH ? 0 : Math.min(scopes.size(), MAX_SIBLINGS);
    for (ScopeUsage scope : scopes.subList(0, listed)) {
      line(text, depth).append(scope);
      appendTensors(text, scope, depth + 1);
      appendScopes(text, scope.children(), depth + 1);
    }
    if (listed < scopes.size()) {
      long bytes = scopes.stream().skip(listed).mapToLong(ScopeUsage::usedBytes).sum();
      line(text, depth).append(scopes.size() - listed).append(" more: ");
      text.append(formatBytes(bytes)).append(" used");
    }
  }

  private static void appendTensors(StringBuilder text, ScopeUsage scope, int depth) {
    scope.largestTensors().forEach(tensor -> line(text, depth).append(tensor));
  }

  private static String count(ScopeUsage scope) {
    return ", " + scope.tensorCount() + (scope.tensorCount() == 1 ? " tensor" : " tensors");
  }

  private static StringBuilder line(StringBuilder text, int depth) {
    return text.append('\n').append("  ".repeat(depth));
  }
}
