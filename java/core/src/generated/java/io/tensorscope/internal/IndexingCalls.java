// Generated from rust/jni/src/calls by `./dev generate`. Do not edit.

package io.tensorscope.internal;

import io.tensorscope.*;
import java.io.*;
import java.lang.ref.Reference;

public final class IndexingCalls {
  static final long FINGERPRINT = 0x951c9a29533d5257L;

  private IndexingCalls() {}

  public static Tensor slice(Tensor x, long[] terms) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("slice");
    try {
      return Results.tensor(scope, x, slice_native(0, Arguments.scope(scope), Arguments.tensor("slice", "x", x), Arguments.present("slice", "terms", terms)));
    } catch (NativeFailure failure) {
      throw failure.translate("slice", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long slice_native(int scalarKind, long ctx, long x, long[] terms);

  public static Tensor select(Tensor x, long[] terms, Tensor[] tensors) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("select");
    try {
      return Results.tensor(scope, x, select_native(0, Arguments.scope(scope), Arguments.tensor("select", "x", x), Arguments.present("select", "terms", terms), Arguments.tensors("select", "tensors", tensors)));
    } catch (NativeFailure failure) {
      throw failure.translate("select", scope, (Object) x, (Object) tensors);
    } finally {
      Reference.reachabilityFence(x);
      Reference.reachabilityFence(tensors);
    }
  }

  private static native long select_native(int scalarKind, long ctx, long x, long[] terms, long[] tensors);

  public static void scatter(String op, Tensor x, Tensor values, long[] terms, Tensor[] tensors, boolean add) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      scatter_native(0, Arguments.scope(scope), 0, Arguments.tensor(op, "x", x), Arguments.tensor(op, "values", values), Arguments.present(op, "terms", terms), Arguments.tensors(op, "tensors", tensors), add);
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) x, (Object) values, (Object) tensors);
    } finally {
      Reference.reachabilityFence(x);
      Reference.reachabilityFence(values);
      Reference.reachabilityFence(tensors);
    }
  }

  private static native void scatter_native(int scalarKind, long ctx, int op, long x, long values, long[] terms, long[] tensors, boolean add);

  public static void scatterScalar(String op, Tensor x, long value, long[] terms, Tensor[] tensors, boolean add) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      scatter_scalar_native(0, Arguments.scope(scope), 0, Arguments.tensor(op, "x", x), Arguments.bits(value), Arguments.present(op, "terms", terms), Arguments.tensors(op, "tensors", tensors), add);
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) x, (Object) tensors);
    } finally {
      Reference.reachabilityFence(x);
      Reference.reachabilityFence(tensors);
    }
  }

  public static void scatterScalar(String op, Tensor x, double value, long[] terms, Tensor[] tensors, boolean add) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      scatter_scalar_native(1, Arguments.scope(scope), 0, Arguments.tensor(op, "x", x), Arguments.bits(value), Arguments.present(op, "terms", terms), Arguments.tensors(op, "tensors", tensors), add);
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) x, (Object) tensors);
    } finally {
      Reference.reachabilityFence(x);
      Reference.reachabilityFence(tensors);
    }
  }

  public static void scatterScalar(String op, Tensor x, boolean value, long[] terms, Tensor[] tensors, boolean add) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      scatter_scalar_native(2, Arguments.scope(scope), 0, Arguments.tensor(op, "x", x), Arguments.bits(value), Arguments.present(op, "terms", terms), Arguments.tensors(op, "tensors", tensors), add);
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) x, (Object) tensors);
    } finally {
      Reference.reachabilityFence(x);
      Reference.reachabilityFence(tensors);
    }
  }

  private static native void scatter_scalar_native(int scalarKind, long ctx, int op, long x, long value, long[] terms, long[] tensors, boolean add);

  public static Tensor take(Tensor x, Tensor indices, int axis, boolean flatten) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("take");
    try {
      return Results.tensor(scope, x, take_native(0, Arguments.scope(scope), Arguments.tensor("take", "x", x), Arguments.tensor("take", "indices", indices), axis, flatten));
    } catch (NativeFailure failure) {
      throw failure.translate("take", scope, (Object) x, (Object) indices);
    } finally {
      Reference.reachabilityFence(x);
      Reference.reachabilityFence(indices);
    }
  }

  private static native long take_native(int scalarKind, long ctx, long x, long indices, int axis, boolean flatten);

  public static Tensor takeAlongAxis(Tensor x, Tensor indices, int axis) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("takeAlongAxis");
    try {
      return Results.tensor(scope, x, take_along_axis_native(0, Arguments.scope(scope), Arguments.tensor("takeAlongAxis", "x", x), Arguments.tensor("takeAlongAxis", "indices", indices), axis));
    } catch (NativeFailure failure) {
      throw failure.translate("takeAlongAxis", scope, (Object) x, (Object) indices);
    } finally {
      Reference.reachabilityFence(x);
      Reference.reachabilityFence(indices);
    }
  }

  private static native long take_along_axis_native(int scalarKind, long ctx, long x, long indices, int axis);

  public static Tensor[] nonzero(Tensor x) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("nonzero");
    try {
      return Results.tensors(scope, x, nonzero_native(0, Arguments.scope(scope), Arguments.tensor("nonzero", "x", x)));
    } catch (NativeFailure failure) {
      throw failure.translate("nonzero", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long[] nonzero_native(int scalarKind, long ctx, long x);
}
