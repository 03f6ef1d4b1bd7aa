// Generated from rust/jni/src/calls by `./dev generate`. Do not edit.

package io.tensorscope.internal;

import io.tensorscope.*;
import java.io.*;
import java.lang.ref.Reference;

public final class OrderingCalls {
  static final long FINGERPRINT = 0xb1d5ac34d6e020d0L;

  private OrderingCalls() {}

  public static Tensor sort(Tensor x, int axis, boolean descending) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("sort");
    try {
      return Results.tensor(scope, x, sort_native(0, Arguments.scope(scope), Arguments.tensor("sort", "x", x), axis, descending));
    } catch (NativeFailure failure) {
      throw failure.translate("sort", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long sort_native(int scalarKind, long ctx, long x, int axis, boolean descending);

  public static Tensor argsort(Tensor x, int axis, boolean descending) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("argsort");
    try {
      return Results.tensor(scope, x, argsort_native(0, Arguments.scope(scope), Arguments.tensor("argsort", "x", x), axis, descending));
    } catch (NativeFailure failure) {
      throw failure.translate("argsort", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long argsort_native(int scalarKind, long ctx, long x, int axis, boolean descending);

  public static Tensor[] topK(Tensor x, int k, int axis, boolean largest) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("topK");
    try {
      return Results.tensors(scope, x, top_k_native(0, Arguments.scope(scope), Arguments.tensor("topK", "x", x), k, axis, largest));
    } catch (NativeFailure failure) {
      throw failure.translate("topK", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long[] top_k_native(int scalarKind, long ctx, long x, int k, int axis, boolean largest);

  public static Tensor searchsorted(Tensor x, Tensor values, boolean right, Tensor sorter) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("searchsorted");
    try {
      return Results.tensor(scope, x, searchsorted_native(0, Arguments.scope(scope), Arguments.tensor("searchsorted", "x", x), Arguments.tensor("searchsorted", "values", values), right, Arguments.tensorOrNull(sorter)));
    } catch (NativeFailure failure) {
      throw failure.translate("searchsorted", scope, (Object) x, (Object) values, (Object) sorter);
    } finally {
      Reference.reachabilityFence(x);
      Reference.reachabilityFence(values);
      Reference.reachabilityFence(sorter);
    }
  }

  private static native long searchsorted_native(int scalarKind, long ctx, long x, long values, boolean right, long sorter);

  public static Tensor isin(Tensor x, Tensor set, boolean invert) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("isin");
    try {
      return Results.tensor(scope, x, isin_native(0, Arguments.scope(scope), Arguments.tensor("isin", "x", x), Arguments.tensor("isin", "set", set), invert));
    } catch (NativeFailure failure) {
      throw failure.translate("isin", scope, (Object) x, (Object) set);
    } finally {
      Reference.reachabilityFence(x);
      Reference.reachabilityFence(set);
    }
  }

  private static native long isin_native(int scalarKind, long ctx, long x, long set, boolean invert);

  public static Tensor uniqueValues(Tensor x) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("uniqueValues");
    try {
      return Results.tensor(scope, x, unique_values_native(0, Arguments.scope(scope), Arguments.tensor("uniqueValues", "x", x)));
    } catch (NativeFailure failure) {
      throw failure.translate("uniqueValues", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long unique_values_native(int scalarKind, long ctx, long x);

  public static Tensor[] uniqueCounts(Tensor x) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("uniqueCounts");
    try {
      return Results.tensors(scope, x, unique_counts_native(0, Arguments.scope(scope), Arguments.tensor("uniqueCounts", "x", x)));
    } catch (NativeFailure failure) {
      throw failure.translate("uniqueCounts", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long[] unique_counts_native(int scalarKind, long ctx, long x);

  public static Tensor[] uniqueInverse(Tensor x) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("uniqueInverse");
    try {
      return Results.tensors(scope, x, unique_inverse_native(0, Arguments.scope(scope), Arguments.tensor("uniqueInverse", "x", x)));
    } catch (NativeFailure failure) {
      throw failure.translate("uniqueInverse", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long[] unique_inverse_native(int scalarKind, long ctx, long x);

  public static Tensor[] uniqueAll(Tensor x) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("uniqueAll");
    try {
      return Results.tensors(scope, x, unique_all_native(0, Arguments.scope(scope), Arguments.tensor("uniqueAll", "x", x)));
    } catch (NativeFailure failure) {
      throw failure.translate("uniqueAll", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long[] unique_all_native(int scalarKind, long ctx, long x);

  public static Tensor median(Tensor x, Axes axes) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("median");
    try {
      return Results.tensor(scope, x, median_native(0, Arguments.scope(scope), Arguments.tensor("median", "x", x), Arguments.axes("median", "axes", axes)));
    } catch (NativeFailure failure) {
      throw failure.translate("median", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long median_native(int scalarKind, long ctx, long x, int[] axes);

  public static Tensor quantile(Tensor x, double q, Axes axes) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("quantile");
    try {
      return Results.tensor(scope, x, quantile_native(0, Arguments.scope(scope), Arguments.tensor("quantile", "x", x), q, Arguments.axes("quantile", "axes", axes)));
    } catch (NativeFailure failure) {
      throw failure.translate("quantile", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long quantile_native(int scalarKind, long ctx, long x, double q, int[] axes);

  public static Tensor quantiles(String op, Tensor x, Tensor q, Axes axes) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return Results.tensor(scope, x, quantiles_native(0, Arguments.scope(scope), 0, Arguments.tensor(op, "x", x), Arguments.tensor(op, "q", q), Arguments.axes(op, "axes", axes)));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) x, (Object) q);
    } finally {
      Reference.reachabilityFence(x);
      Reference.reachabilityFence(q);
    }
  }

  private static native long quantiles_native(int scalarKind, long ctx, int op, long x, long q, int[] axes);

  public static Tensor bincount(Tensor x, Tensor weights, long minLength) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("bincount");
    try {
      return Results.tensor(scope, x, bincount_native(0, Arguments.scope(scope), Arguments.tensor("bincount", "x", x), Arguments.tensorOrNull(weights), minLength));
    } catch (NativeFailure failure) {
      throw failure.translate("bincount", scope, (Object) x, (Object) weights);
    } finally {
      Reference.reachabilityFence(x);
      Reference.reachabilityFence(weights);
    }
  }

  private static native long bincount_native(int scalarKind, long ctx, long x, long weights, long minLength);
}
