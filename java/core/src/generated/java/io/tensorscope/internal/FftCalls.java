// Generated from rust/jni/src/calls by `./dev generate`. Do not edit.

package io.tensorscope.internal;

import io.tensorscope.*;
import java.io.*;
import java.lang.ref.Reference;

public final class FftCalls {
  static final long FINGERPRINT = 0x1af1e10a63f28312L;

  private FftCalls() {}

  public static Tensor transform(FftOp op, Tensor x, int[] lengths, int[] axes, int norm) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return Results.tensor(scope, x, transform_native(0, Arguments.scope(scope), Arguments.code(op, "op", op), Arguments.tensor(op, "x", x), lengths, axes, norm));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long transform_native(int scalarKind, long ctx, int op, long x, int[] lengths, int[] axes, int norm);

  public static Tensor frequencies(String op, int length, double spacing, boolean real) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return Results.tensor(scope, null, frequencies_native(0, Arguments.scope(scope), 0, length, spacing, real));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope);
    }
  }

  private static native long frequencies_native(int scalarKind, long ctx, int op, int length, double spacing, boolean real);

  public static Tensor shift(String op, Tensor x, int[] axes, boolean inverse) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return Results.tensor(scope, x, shift_native(0, Arguments.scope(scope), 0, Arguments.tensor(op, "x", x), Arguments.present(op, "axes", axes), inverse));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long shift_native(int scalarKind, long ctx, int op, long x, int[] axes, boolean inverse);

  public static Tensor window(int kind, int length) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("window");
    try {
      return Results.tensor(scope, null, window_native(0, Arguments.scope(scope), kind, length));
    } catch (NativeFailure failure) {
      throw failure.translate("window", scope);
    }
  }

  private static native long window_native(int scalarKind, long ctx, int kind, int length);

  public static Tensor stft(Tensor x, Tensor window, int hop, boolean centered) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("stft");
    try {
      return Results.tensor(scope, x, stft_native(0, Arguments.scope(scope), Arguments.tensor("stft", "x", x), Arguments.tensor("stft", "window", window), hop, centered));
    } catch (NativeFailure failure) {
      throw failure.translate("stft", scope, (Object) x, (Object) window);
    } finally {
      Reference.reachabilityFence(x);
      Reference.reachabilityFence(window);
    }
  }

  private static native long stft_native(int scalarKind, long ctx, long x, long window, int hop, boolean centered);

  public static Tensor stftWithHann(String op, Tensor x, int length, int hop) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return Results.tensor(scope, x, stft_with_hann_native(0, Arguments.scope(scope), 0, Arguments.tensor(op, "x", x), length, hop));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long stft_with_hann_native(int scalarKind, long ctx, int op, long x, int length, int hop);
}
