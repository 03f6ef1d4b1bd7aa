// Generated from rust/jni/src/calls by `./dev generate`. Do not edit.

package io.tensorscope.internal;

import io.tensorscope.*;
import java.io.*;
import java.lang.ref.Reference;

public final class RandomCalls {
  static final long FINGERPRINT = 0xa8b66d6108d401ceL;

  private RandomCalls() {}

  public static Tensor uniform(long seed, long draw, double low, double high, DType dtype, long[] shape) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("uniform");
    try {
      return Results.tensor(scope, null, uniform_native(0, Arguments.scope(scope), seed, draw, low, high, Arguments.code("uniform", "dtype", dtype), Arguments.present("uniform", "shape", shape)));
    } catch (NativeFailure failure) {
      throw failure.translate("uniform", scope);
    }
  }

  private static native long uniform_native(int scalarKind, long ctx, long seed, long draw, double low, double high, int dtype, long[] shape);

  public static Tensor normal(long seed, long draw, double mean, double std, DType dtype, long[] shape) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("normal");
    try {
      return Results.tensor(scope, null, normal_native(0, Arguments.scope(scope), seed, draw, mean, std, Arguments.code("normal", "dtype", dtype), Arguments.present("normal", "shape", shape)));
    } catch (NativeFailure failure) {
      throw failure.translate("normal", scope);
    }
  }

  private static native long normal_native(int scalarKind, long ctx, long seed, long draw, double mean, double std, int dtype, long[] shape);

  public static Tensor integers(long seed, long draw, long low, long high, DType dtype, long[] shape) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("integers");
    try {
      return Results.tensor(scope, null, integers_native(0, Arguments.scope(scope), seed, draw, low, high, Arguments.code("integers", "dtype", dtype), Arguments.present("integers", "shape", shape)));
    } catch (NativeFailure failure) {
      throw failure.translate("integers", scope);
    }
  }

  private static native long integers_native(int scalarKind, long ctx, long seed, long draw, long low, long high, int dtype, long[] shape);

  public static Tensor permutation(long seed, long draw, long length) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("permutation");
    try {
      return Results.tensor(scope, null, permutation_native(0, Arguments.scope(scope), seed, draw, length));
    } catch (NativeFailure failure) {
      throw failure.translate("permutation", scope);
    }
  }

  private static native long permutation_native(int scalarKind, long ctx, long seed, long draw, long length);
}
