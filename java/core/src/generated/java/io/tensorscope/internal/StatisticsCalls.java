// Generated from rust/jni/src/calls by `./dev generate`. Do not edit.

package io.tensorscope.internal;

import io.tensorscope.*;
import java.io.*;
import java.lang.ref.Reference;

public final class StatisticsCalls {
  static final long FINGERPRINT = 0x71fec59edd1b9667L;

  private StatisticsCalls() {}

  public static Tensor cov(Tensor x, boolean rowvar, double correction) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("cov");
    try {
      return Results.tensor(scope, x, cov_native(0, Arguments.scope(scope), Arguments.tensor("cov", "x", x), rowvar, correction));
    } catch (NativeFailure failure) {
      throw failure.translate("cov", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long cov_native(int scalarKind, long ctx, long x, boolean rowvar, double correction);

  public static Tensor corrcoef(Tensor x, boolean rowvar) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("corrcoef");
    try {
      return Results.tensor(scope, x, corrcoef_native(0, Arguments.scope(scope), Arguments.tensor("corrcoef", "x", x), rowvar));
    } catch (NativeFailure failure) {
      throw failure.translate("corrcoef", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long corrcoef_native(int scalarKind, long ctx, long x, boolean rowvar);

  public static Tensor[] histogram(Tensor x, int bins, double[] range) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("histogram");
    try {
      return Results.tensors(scope, x, histogram_native(0, Arguments.scope(scope), Arguments.tensor("histogram", "x", x), bins, Arguments.present("histogram", "range", range)));
    } catch (NativeFailure failure) {
      throw failure.translate("histogram", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long[] histogram_native(int scalarKind, long ctx, long x, int bins, double[] range);

  public static Tensor[] histogramBetween(String op, Tensor x, Tensor edges) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return Results.tensors(scope, x, histogram_between_native(0, Arguments.scope(scope), 0, Arguments.tensor(op, "x", x), Arguments.tensor(op, "edges", edges)));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) x, (Object) edges);
    } finally {
      Reference.reachabilityFence(x);
      Reference.reachabilityFence(edges);
    }
  }

  private static native long[] histogram_between_native(int scalarKind, long ctx, int op, long x, long edges);

  public static Tensor logsumexp(Tensor x, Axes axes) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("logsumexp");
    try {
      return Results.tensor(scope, x, logsumexp_native(0, Arguments.scope(scope), Arguments.tensor("logsumexp", "x", x), Arguments.axes("logsumexp", "axes", axes)));
    } catch (NativeFailure failure) {
      throw failure.translate("logsumexp", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long logsumexp_native(int scalarKind, long ctx, long x, int[] axes);

  public static Tensor skippingNan(NanReduction op, Tensor x, Axes axes, double correction) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return Results.tensor(scope, x, skipping_nan_native(0, Arguments.scope(scope), Arguments.code(op, "op", op), Arguments.tensor(op, "x", x), Arguments.axes(op, "axes", axes), correction));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long skipping_nan_native(int scalarKind, long ctx, int op, long x, int[] axes, double correction);

  public static Tensor nanquantile(Tensor x, double q, Axes axes) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("nanquantile");
    try {
      return Results.tensor(scope, x, nanquantile_native(0, Arguments.scope(scope), Arguments.tensor("nanquantile", "x", x), q, Arguments.axes("nanquantile", "axes", axes)));
    } catch (NativeFailure failure) {
      throw failure.translate("nanquantile", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long nanquantile_native(int scalarKind, long ctx, long x, double q, int[] axes);
}
