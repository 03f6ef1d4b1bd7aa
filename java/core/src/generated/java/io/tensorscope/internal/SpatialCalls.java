// Generated from rust/jni/src/calls by `./dev generate`. Do not edit.

package io.tensorscope.internal;

import io.tensorscope.*;
import java.io.*;
import java.lang.ref.Reference;

public final class SpatialCalls {
  static final long FINGERPRINT = 0x16539567256fa270L;

  private SpatialCalls() {}

  public static Tensor convolve(String op, Tensor x, Tensor weight, Tensor bias, int[] settings, boolean samePadding, int groups, boolean transposed) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return Results.tensor(scope, x, convolve_native(0, Arguments.scope(scope), 0, Arguments.tensor(op, "x", x), Arguments.tensor(op, "weight", weight), Arguments.tensorOrNull(bias), Arguments.present(op, "settings", settings), samePadding, groups, transposed));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) x, (Object) weight, (Object) bias);
    } finally {
      Reference.reachabilityFence(x);
      Reference.reachabilityFence(weight);
      Reference.reachabilityFence(bias);
    }
  }

  private static native long convolve_native(int scalarKind, long ctx, int op, long x, long weight, long bias, int[] settings, boolean samePadding, int groups, boolean transposed);

  public static Tensor maxPool(String op, Tensor x, int[] window, int[] settings, boolean ceil) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return Results.tensor(scope, x, max_pool_native(0, Arguments.scope(scope), 0, Arguments.tensor(op, "x", x), Arguments.present(op, "window", window), Arguments.present(op, "settings", settings), ceil));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long max_pool_native(int scalarKind, long ctx, int op, long x, int[] window, int[] settings, boolean ceil);

  public static Tensor avgPool(String op, Tensor x, int[] window, int[] settings, boolean ceil, boolean countsPadding) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return Results.tensor(scope, x, avg_pool_native(0, Arguments.scope(scope), 0, Arguments.tensor(op, "x", x), Arguments.present(op, "window", window), Arguments.present(op, "settings", settings), ceil, countsPadding));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long avg_pool_native(int scalarKind, long ctx, int op, long x, int[] window, int[] settings, boolean ceil, boolean countsPadding);

  public static Tensor adaptiveAvgPool(Tensor x, int[] lengths) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("adaptiveAvgPool");
    try {
      return Results.tensor(scope, x, adaptive_avg_pool_native(0, Arguments.scope(scope), Arguments.tensor("adaptiveAvgPool", "x", x), Arguments.present("adaptiveAvgPool", "lengths", lengths)));
    } catch (NativeFailure failure) {
      throw failure.translate("adaptiveAvgPool", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long adaptive_avg_pool_native(int scalarKind, long ctx, long x, int[] lengths);

  public static Tensor globalAvgPool(Tensor x) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("globalAvgPool");
    try {
      return Results.tensor(scope, x, global_avg_pool_native(0, Arguments.scope(scope), Arguments.tensor("globalAvgPool", "x", x)));
    } catch (NativeFailure failure) {
      throw failure.translate("globalAvgPool", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long global_avg_pool_native(int scalarKind, long ctx, long x);

  public static Tensor globalMaxPool(Tensor x) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("globalMaxPool");
    try {
      return Results.tensor(scope, x, global_max_pool_native(0, Arguments.scope(scope), Arguments.tensor("globalMaxPool", "x", x)));
    } catch (NativeFailure failure) {
      throw failure.translate("globalMaxPool", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long global_max_pool_native(int scalarKind, long ctx, long x);

  public static Tensor batchNorm(Tensor x, Tensor mean, Tensor variance, Tensor weight, Tensor bias, double epsilon) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("batchNorm");
    try {
      return Results.tensor(scope, x, batch_norm_native(0, Arguments.scope(scope), Arguments.tensor("batchNorm", "x", x), Arguments.tensor("batchNorm", "mean", mean), Arguments.tensor("batchNorm", "variance", variance), Arguments.tensorOrNull(weight), Arguments.tensorOrNull(bias), epsilon));
    } catch (NativeFailure failure) {
      throw failure.translate("batchNorm", scope, (Object) x, (Object) mean, (Object) variance, (Object) weight, (Object) bias);
    } finally {
      Reference.reachabilityFence(x);
      Reference.reachabilityFence(mean);
      Reference.reachabilityFence(variance);
      Reference.reachabilityFence(weight);
      Reference.reachabilityFence(bias);
    }
  }

  private static native long batch_norm_native(int scalarKind, long ctx, long x, long mean, long variance, long weight, long bias, double epsilon);

  public static Tensor resize(Tensor x, int[] lengths, ResizeMode mode, boolean alignCorners, boolean antialias) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("resize");
    try {
      return Results.tensor(scope, x, resize_native(0, Arguments.scope(scope), Arguments.tensor("resize", "x", x), Arguments.present("resize", "lengths", lengths), Arguments.code("resize", "mode", mode), alignCorners, antialias));
    } catch (NativeFailure failure) {
      throw failure.translate("resize", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long resize_native(int scalarKind, long ctx, long x, int[] lengths, int mode, boolean alignCorners, boolean antialias);
}
