// Generated from rust/jni/src/calls by `./dev generate`. Do not edit.

package io.tensorscope.internal;

import io.tensorscope.*;
import java.io.*;
import java.lang.ref.Reference;

public final class CreationCalls {
  static final long FINGERPRINT = 0x489a7ac47ce31516L;

  private CreationCalls() {}

  public static long checkShape(String op, long[] shape) {
    Library.require();
    try {
      return check_shape_native(0, 0, Arguments.present(op, "shape", shape));
    } catch (NativeFailure failure) {
      throw failure.translate(op, null);
    }
  }

  private static native long check_shape_native(int scalarKind, int op, long[] shape);

  public static Tensor zeros(String op, DType dtype, long[] shape) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return Results.tensor(scope, null, zeros_native(0, Arguments.scope(scope), 0, Arguments.code(op, "dtype", dtype), Arguments.present(op, "shape", shape)));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope);
    }
  }

  private static native long zeros_native(int scalarKind, long ctx, int op, int dtype, long[] shape);

  public static Tensor full(String op, long value, DType dtype, long[] shape) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return Results.tensor(scope, null, full_native(0, Arguments.scope(scope), 0, Arguments.bits(value), Arguments.code(op, "dtype", dtype), Arguments.present(op, "shape", shape)));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope);
    }
  }

  public static Tensor full(String op, double value, DType dtype, long[] shape) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return Results.tensor(scope, null, full_native(1, Arguments.scope(scope), 0, Arguments.bits(value), Arguments.code(op, "dtype", dtype), Arguments.present(op, "shape", shape)));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope);
    }
  }

  public static Tensor full(String op, boolean value, DType dtype, long[] shape) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return Results.tensor(scope, null, full_native(2, Arguments.scope(scope), 0, Arguments.bits(value), Arguments.code(op, "dtype", dtype), Arguments.present(op, "shape", shape)));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope);
    }
  }

  private static native long full_native(int scalarKind, long ctx, int op, long value, int dtype, long[] shape);

  public static Tensor arange(long start, long stop, long step, DType dtype) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("arange");
    try {
      return Results.tensor(scope, null, arange_native(0, Arguments.scope(scope), Arguments.bits(start), Arguments.bits(stop), Arguments.bits(step), Arguments.code("arange", "dtype", dtype)));
    } catch (NativeFailure failure) {
      throw failure.translate("arange", scope);
    }
  }

  public static Tensor arange(double start, double stop, double step, DType dtype) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("arange");
    try {
      return Results.tensor(scope, null, arange_native(1, Arguments.scope(scope), Arguments.bits(start), Arguments.bits(stop), Arguments.bits(step), Arguments.code("arange", "dtype", dtype)));
    } catch (NativeFailure failure) {
      throw failure.translate("arange", scope);
    }
  }

  public static Tensor arange(boolean start, boolean stop, boolean step, DType dtype) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("arange");
    try {
      return Results.tensor(scope, null, arange_native(2, Arguments.scope(scope), Arguments.bits(start), Arguments.bits(stop), Arguments.bits(step), Arguments.code("arange", "dtype", dtype)));
    } catch (NativeFailure failure) {
      throw failure.translate("arange", scope);
    }
  }

  private static native long arange_native(int scalarKind, long ctx, long start, long stop, long step, int dtype);

  public static Tensor linspace(double start, double stop, long count, boolean endpoint, DType dtype) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("linspace");
    try {
      return Results.tensor(scope, null, linspace_native(0, Arguments.scope(scope), start, stop, count, endpoint, Arguments.code("linspace", "dtype", dtype)));
    } catch (NativeFailure failure) {
      throw failure.translate("linspace", scope);
    }
  }

  private static native long linspace_native(int scalarKind, long ctx, double start, double stop, long count, boolean endpoint, int dtype);

  public static Tensor eye(DType dtype, long rows, long columns, long k) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("eye");
    try {
      return Results.tensor(scope, null, eye_native(0, Arguments.scope(scope), Arguments.code("eye", "dtype", dtype), rows, columns, k));
    } catch (NativeFailure failure) {
      throw failure.translate("eye", scope);
    }
  }

  private static native long eye_native(int scalarKind, long ctx, int dtype, long rows, long columns, long k);

  public static Tensor triangle(String op, Tensor x, long k, boolean upper) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return Results.tensor(scope, x, triangle_native(0, Arguments.scope(scope), 0, Arguments.tensor(op, "x", x), k, upper));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long triangle_native(int scalarKind, long ctx, int op, long x, long k, boolean upper);

  public static Tensor[] meshgrid(Tensor[] coordinates, boolean cartesian) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("meshgrid");
    try {
      return Results.tensors(scope, null, meshgrid_native(0, Arguments.scope(scope), Arguments.tensors("meshgrid", "coordinates", coordinates), cartesian));
    } catch (NativeFailure failure) {
      throw failure.translate("meshgrid", scope, (Object) coordinates);
    } finally {
      Reference.reachabilityFence(coordinates);
    }
  }

  private static native long[] meshgrid_native(int scalarKind, long ctx, long[] coordinates, boolean cartesian);

  public static DType resultType(int[] dtypes) {
    Library.require();
    try {
      return Results.dtype(result_type_native(0, Arguments.present("resultType", "dtypes", dtypes)));
    } catch (NativeFailure failure) {
      throw failure.translate("resultType", null);
    }
  }

  private static native int result_type_native(int scalarKind, int[] dtypes);

  public static long[] broadcastShapes(long[] left, long[] right) {
    Library.require();
    try {
      return broadcast_shapes_native(0, Arguments.present("broadcastShapes", "left", left), Arguments.present("broadcastShapes", "right", right));
    } catch (NativeFailure failure) {
      throw failure.translate("broadcastShapes", null);
    }
  }

  private static native long[] broadcast_shapes_native(int scalarKind, long[] left, long[] right);
}
