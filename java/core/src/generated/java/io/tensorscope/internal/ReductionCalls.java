// Generated from rust/jni/src/calls by `./dev generate`. Do not edit.

package io.tensorscope.internal;

import io.tensorscope.*;
import java.io.*;
import java.lang.ref.Reference;

public final class ReductionCalls {
  static final long FINGERPRINT = 0xbc6adef16e2c8998L;

  private ReductionCalls() {}

  public static Tensor sum(Tensor x, Axes axes, DType dtype) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("sum");
    try {
      return Results.tensor(scope, x, sum_native(0, Arguments.scope(scope), Arguments.tensor("sum", "x", x), Arguments.axes("sum", "axes", axes), dtype == null ? -1 : dtype.ordinal()));
    } catch (NativeFailure failure) {
      throw failure.translate("sum", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long sum_native(int scalarKind, long ctx, long x, int[] axes, int dtype);

  public static Tensor prod(Tensor x, Axes axes, DType dtype) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("prod");
    try {
      return Results.tensor(scope, x, prod_native(0, Arguments.scope(scope), Arguments.tensor("prod", "x", x), Arguments.axes("prod", "axes", axes), dtype == null ? -1 : dtype.ordinal()));
    } catch (NativeFailure failure) {
      throw failure.translate("prod", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long prod_native(int scalarKind, long ctx, long x, int[] axes, int dtype);

  public static Tensor mean(Tensor x, Axes axes) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("mean");
    try {
      return Results.tensor(scope, x, mean_native(0, Arguments.scope(scope), Arguments.tensor("mean", "x", x), Arguments.axes("mean", "axes", axes)));
    } catch (NativeFailure failure) {
      throw failure.translate("mean", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long mean_native(int scalarKind, long ctx, long x, int[] axes);

  public static Tensor var(Tensor x, Axes axes, double correction) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("var");
    try {
      return Results.tensor(scope, x, var_native(0, Arguments.scope(scope), Arguments.tensor("var", "x", x), Arguments.axes("var", "axes", axes), correction));
    } catch (NativeFailure failure) {
      throw failure.translate("var", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long var_native(int scalarKind, long ctx, long x, int[] axes, double correction);

  public static Tensor std(Tensor x, Axes axes, double correction) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("std");
    try {
      return Results.tensor(scope, x, std_native(0, Arguments.scope(scope), Arguments.tensor("std", "x", x), Arguments.axes("std", "axes", axes), correction));
    } catch (NativeFailure failure) {
      throw failure.translate("std", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long std_native(int scalarKind, long ctx, long x, int[] axes, double correction);

  public static Tensor max(Tensor x, Axes axes) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("max");
    try {
      return Results.tensor(scope, x, max_native(0, Arguments.scope(scope), Arguments.tensor("max", "x", x), Arguments.axes("max", "axes", axes)));
    } catch (NativeFailure failure) {
      throw failure.translate("max", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long max_native(int scalarKind, long ctx, long x, int[] axes);

  public static Tensor min(Tensor x, Axes axes) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("min");
    try {
      return Results.tensor(scope, x, min_native(0, Arguments.scope(scope), Arguments.tensor("min", "x", x), Arguments.axes("min", "axes", axes)));
    } catch (NativeFailure failure) {
      throw failure.translate("min", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long min_native(int scalarKind, long ctx, long x, int[] axes);

  public static Tensor argmax(Tensor x, Axes axes) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("argmax");
    try {
      return Results.tensor(scope, x, argmax_native(0, Arguments.scope(scope), Arguments.tensor("argmax", "x", x), Arguments.axes("argmax", "axes", axes)));
    } catch (NativeFailure failure) {
      throw failure.translate("argmax", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long argmax_native(int scalarKind, long ctx, long x, int[] axes);

  public static Tensor argmin(Tensor x, Axes axes) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("argmin");
    try {
      return Results.tensor(scope, x, argmin_native(0, Arguments.scope(scope), Arguments.tensor("argmin", "x", x), Arguments.axes("argmin", "axes", axes)));
    } catch (NativeFailure failure) {
      throw failure.translate("argmin", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long argmin_native(int scalarKind, long ctx, long x, int[] axes);

  public static Tensor all(Tensor x, Axes axes) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("all");
    try {
      return Results.tensor(scope, x, all_native(0, Arguments.scope(scope), Arguments.tensor("all", "x", x), Arguments.axes("all", "axes", axes)));
    } catch (NativeFailure failure) {
      throw failure.translate("all", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long all_native(int scalarKind, long ctx, long x, int[] axes);

  public static Tensor any(Tensor x, Axes axes) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("any");
    try {
      return Results.tensor(scope, x, any_native(0, Arguments.scope(scope), Arguments.tensor("any", "x", x), Arguments.axes("any", "axes", axes)));
    } catch (NativeFailure failure) {
      throw failure.translate("any", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long any_native(int scalarKind, long ctx, long x, int[] axes);

  public static Tensor countNonzero(Tensor x, Axes axes) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("countNonzero");
    try {
      return Results.tensor(scope, x, count_nonzero_native(0, Arguments.scope(scope), Arguments.tensor("countNonzero", "x", x), Arguments.axes("countNonzero", "axes", axes)));
    } catch (NativeFailure failure) {
      throw failure.translate("countNonzero", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long count_nonzero_native(int scalarKind, long ctx, long x, int[] axes);

  public static Tensor cumulativeSum(Tensor x, int[] axis, DType dtype, boolean includeInitial) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("cumulativeSum");
    try {
      return Results.tensor(scope, x, cumulative_sum_native(0, Arguments.scope(scope), Arguments.tensor("cumulativeSum", "x", x), axis, dtype == null ? -1 : dtype.ordinal(), includeInitial));
    } catch (NativeFailure failure) {
      throw failure.translate("cumulativeSum", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long cumulative_sum_native(int scalarKind, long ctx, long x, int[] axis, int dtype, boolean includeInitial);

  public static Tensor cumulativeProd(Tensor x, int[] axis, DType dtype, boolean includeInitial) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("cumulativeProd");
    try {
      return Results.tensor(scope, x, cumulative_prod_native(0, Arguments.scope(scope), Arguments.tensor("cumulativeProd", "x", x), axis, dtype == null ? -1 : dtype.ordinal(), includeInitial));
    } catch (NativeFailure failure) {
      throw failure.translate("cumulativeProd", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long cumulative_prod_native(int scalarKind, long ctx, long x, int[] axis, int dtype, boolean includeInitial);

  public static Tensor cumulativeMax(Tensor x, int[] axis) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("cumulativeMax");
    try {
      return Results.tensor(scope, x, cumulative_max_native(0, Arguments.scope(scope), Arguments.tensor("cumulativeMax", "x", x), axis));
    } catch (NativeFailure failure) {
      throw failure.translate("cumulativeMax", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long cumulative_max_native(int scalarKind, long ctx, long x, int[] axis);

  public static Tensor cumulativeMin(Tensor x, int[] axis) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("cumulativeMin");
    try {
      return Results.tensor(scope, x, cumulative_min_native(0, Arguments.scope(scope), Arguments.tensor("cumulativeMin", "x", x), axis));
    } catch (NativeFailure failure) {
      throw failure.translate("cumulativeMin", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long cumulative_min_native(int scalarKind, long ctx, long x, int[] axis);

  public static Tensor diff(Tensor x, int axis, int n, Tensor prepend, Tensor append) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("diff");
    try {
      return Results.tensor(scope, x, diff_native(0, Arguments.scope(scope), Arguments.tensor("diff", "x", x), axis, n, Arguments.tensorOrNull(prepend), Arguments.tensorOrNull(append)));
    } catch (NativeFailure failure) {
      throw failure.translate("diff", scope, (Object) x, (Object) prepend, (Object) append);
    } finally {
      Reference.reachabilityFence(x);
      Reference.reachabilityFence(prepend);
      Reference.reachabilityFence(append);
    }
  }

  private static native long diff_native(int scalarKind, long ctx, long x, int axis, int n, long prepend, long append);
}
