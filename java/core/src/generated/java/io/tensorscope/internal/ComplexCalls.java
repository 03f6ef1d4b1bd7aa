// Generated from rust/jni/src/calls by `./dev generate`. Do not edit.

package io.tensorscope.internal;

import io.tensorscope.*;
import java.io.*;
import java.lang.ref.Reference;

public final class ComplexCalls {
  static final long FINGERPRINT = 0xaf56008f620d4224L;

  private ComplexCalls() {}

  public static Tensor real(Tensor x) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("real");
    try {
      return Results.tensor(scope, x, real_native(0, Arguments.scope(scope), Arguments.tensor("real", "x", x)));
    } catch (NativeFailure failure) {
      throw failure.translate("real", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long real_native(int scalarKind, long ctx, long x);

  public static Tensor imag(Tensor x) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("imag");
    try {
      return Results.tensor(scope, x, imag_native(0, Arguments.scope(scope), Arguments.tensor("imag", "x", x)));
    } catch (NativeFailure failure) {
      throw failure.translate("imag", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long imag_native(int scalarKind, long ctx, long x);

  public static Tensor angle(Tensor x) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("angle");
    try {
      return Results.tensor(scope, x, angle_native(0, Arguments.scope(scope), Arguments.tensor("angle", "x", x)));
    } catch (NativeFailure failure) {
      throw failure.translate("angle", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long angle_native(int scalarKind, long ctx, long x);

  public static Tensor complex(Tensor real, Tensor imag) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("complex");
    try {
      return Results.tensor(scope, real, complex_native(0, Arguments.scope(scope), Arguments.tensor("complex", "real", real), Arguments.tensor("complex", "imag", imag)));
    } catch (NativeFailure failure) {
      throw failure.translate("complex", scope, (Object) real, (Object) imag);
    } finally {
      Reference.reachabilityFence(real);
      Reference.reachabilityFence(imag);
    }
  }

  private static native long complex_native(int scalarKind, long ctx, long real, long imag);

  public static Tensor scalar(String op, double re, double im, DType dtype) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return Results.tensor(scope, null, scalar_native(0, Arguments.scope(scope), 0, re, im, Arguments.code(op, "dtype", dtype)));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope);
    }
  }

  private static native long scalar_native(int scalarKind, long ctx, int op, double re, double im, int dtype);
}
