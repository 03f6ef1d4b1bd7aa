// Generated from rust/jni/src/calls by `./dev generate`. Do not edit.

package io.tensorscope.internal;

import io.tensorscope.*;
import java.io.*;
import java.lang.ref.Reference;

public final class SignalCalls {
  static final long FINGERPRINT = 0x17af6816ec90d511L;

  private SignalCalls() {}

  public static Tensor slidingWindowView(Tensor x, int[] lengths, int[] axes) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("slidingWindowView");
    try {
      return Results.tensor(scope, x, sliding_window_view_native(0, Arguments.scope(scope), Arguments.tensor("slidingWindowView", "x", x), Arguments.present("slidingWindowView", "lengths", lengths), Arguments.present("slidingWindowView", "axes", axes)));
    } catch (NativeFailure failure) {
      throw failure.translate("slidingWindowView", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long sliding_window_view_native(int scalarKind, long ctx, long x, int[] lengths, int[] axes);

  public static Tensor convolve(Tensor x, Tensor other, int mode) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("convolve");
    try {
      return Results.tensor(scope, x, convolve_native(0, Arguments.scope(scope), Arguments.tensor("convolve", "x", x), Arguments.tensor("convolve", "other", other), mode));
    } catch (NativeFailure failure) {
      throw failure.translate("convolve", scope, (Object) x, (Object) other);
    } finally {
      Reference.reachabilityFence(x);
      Reference.reachabilityFence(other);
    }
  }

  private static native long convolve_native(int scalarKind, long ctx, long x, long other, int mode);

  public static Tensor gradient(Tensor x, int[] axis, double spacing) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("gradient");
    try {
      return Results.tensor(scope, x, gradient_native(0, Arguments.scope(scope), Arguments.tensor("gradient", "x", x), axis, spacing));
    } catch (NativeFailure failure) {
      throw failure.translate("gradient", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long gradient_native(int scalarKind, long ctx, long x, int[] axis, double spacing);

  public static Tensor interp(Tensor x, Tensor points, Tensor values) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("interp");
    try {
      return Results.tensor(scope, x, interp_native(0, Arguments.scope(scope), Arguments.tensor("interp", "x", x), Arguments.tensor("interp", "points", points), Arguments.tensor("interp", "values", values)));
    } catch (NativeFailure failure) {
      throw failure.translate("interp", scope, (Object) x, (Object) points, (Object) values);
    } finally {
      Reference.reachabilityFence(x);
      Reference.reachabilityFence(points);
      Reference.reachabilityFence(values);
    }
  }

  private static native long interp_native(int scalarKind, long ctx, long x, long points, long values);
}
