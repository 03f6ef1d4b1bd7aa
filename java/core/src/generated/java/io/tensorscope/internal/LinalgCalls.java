// Generated from rust/jni/src/calls by `./dev generate`. Do not edit.

package io.tensorscope.internal;

import io.tensorscope.*;
import java.io.*;
import java.lang.ref.Reference;

public final class LinalgCalls {
  static final long FINGERPRINT = 0x337b73cc0199b897L;

  private LinalgCalls() {}

  public static Tensor matmul(Tensor x, Tensor other) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("matmul");
    try {
      return Results.tensor(scope, x, matmul_native(0, Arguments.scope(scope), Arguments.tensor("matmul", "x", x), Arguments.tensor("matmul", "other", other)));
    } catch (NativeFailure failure) {
      throw failure.translate("matmul", scope, (Object) x, (Object) other);
    } finally {
      Reference.reachabilityFence(x);
      Reference.reachabilityFence(other);
    }
  }

  private static native long matmul_native(int scalarKind, long ctx, long x, long other);

  public static Tensor vecdot(Tensor x, Tensor other, int axis) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("vecdot");
    try {
      return Results.tensor(scope, x, vecdot_native(0, Arguments.scope(scope), Arguments.tensor("vecdot", "x", x), Arguments.tensor("vecdot", "other", other), axis));
    } catch (NativeFailure failure) {
      throw failure.translate("vecdot", scope, (Object) x, (Object) other);
    } finally {
      Reference.reachabilityFence(x);
      Reference.reachabilityFence(other);
    }
  }

  private static native long vecdot_native(int scalarKind, long ctx, long x, long other, int axis);

  public static Tensor tensordot(Tensor x, Tensor other, int count) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("tensordot");
    try {
      return Results.tensor(scope, x, tensordot_native(0, Arguments.scope(scope), Arguments.tensor("tensordot", "x", x), Arguments.tensor("tensordot", "other", other), count));
    } catch (NativeFailure failure) {
      throw failure.translate("tensordot", scope, (Object) x, (Object) other);
    } finally {
      Reference.reachabilityFence(x);
      Reference.reachabilityFence(other);
    }
  }

  private static native long tensordot_native(int scalarKind, long ctx, long x, long other, int count);

  public static Tensor tensordotAxes(String op, Tensor x, Tensor other, int[] axes, int[] otherAxes) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return Results.tensor(scope, x, tensordot_axes_native(0, Arguments.scope(scope), 0, Arguments.tensor(op, "x", x), Arguments.tensor(op, "other", other), Arguments.present(op, "axes", axes), Arguments.present(op, "otherAxes", otherAxes)));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) x, (Object) other);
    } finally {
      Reference.reachabilityFence(x);
      Reference.reachabilityFence(other);
    }
  }

  private static native long tensordot_axes_native(int scalarKind, long ctx, int op, long x, long other, int[] axes, int[] otherAxes);

  public static Tensor outer(Tensor x, Tensor other) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("outer");
    try {
      return Results.tensor(scope, x, outer_native(0, Arguments.scope(scope), Arguments.tensor("outer", "x", x), Arguments.tensor("outer", "other", other)));
    } catch (NativeFailure failure) {
      throw failure.translate("outer", scope, (Object) x, (Object) other);
    } finally {
      Reference.reachabilityFence(x);
      Reference.reachabilityFence(other);
    }
  }

  private static native long outer_native(int scalarKind, long ctx, long x, long other);

  public static Tensor einsum(String subscripts, Tensor[] operands) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("einsum");
    try {
      return Results.tensor(scope, null, einsum_native(0, Arguments.scope(scope), Arguments.present("einsum", "subscripts", subscripts), Arguments.tensors("einsum", "operands", operands)));
    } catch (NativeFailure failure) {
      throw failure.translate("einsum", scope, (Object) operands);
    } finally {
      Reference.reachabilityFence(operands);
    }
  }

  private static native long einsum_native(int scalarKind, long ctx, String subscripts, long[] operands);

  public static Tensor matrixTranspose(Tensor x) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("matrixTranspose");
    try {
      return Results.tensor(scope, x, matrix_transpose_native(0, Arguments.scope(scope), Arguments.tensor("matrixTranspose", "x", x)));
    } catch (NativeFailure failure) {
      throw failure.translate("matrixTranspose", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long matrix_transpose_native(int scalarKind, long ctx, long x);

  public static Tensor diagonal(Tensor x, long offset, int axis1, int axis2) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("diagonal");
    try {
      return Results.tensor(scope, x, diagonal_native(0, Arguments.scope(scope), Arguments.tensor("diagonal", "x", x), offset, axis1, axis2));
    } catch (NativeFailure failure) {
      throw failure.translate("diagonal", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long diagonal_native(int scalarKind, long ctx, long x, long offset, int axis1, int axis2);

  public static Tensor trace(Tensor x, long offset, int axis1, int axis2) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("trace");
    try {
      return Results.tensor(scope, x, trace_native(0, Arguments.scope(scope), Arguments.tensor("trace", "x", x), offset, axis1, axis2));
    } catch (NativeFailure failure) {
      throw failure.translate("trace", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long trace_native(int scalarKind, long ctx, long x, long offset, int axis1, int axis2);

  public static Tensor outerOfVectors(String op, Tensor a, Tensor b) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return Results.tensor(scope, a, outer_of_vectors_native(0, Arguments.scope(scope), 0, Arguments.tensor(op, "a", a), Arguments.tensor(op, "b", b)));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) a, (Object) b);
    } finally {
      Reference.reachabilityFence(a);
      Reference.reachabilityFence(b);
    }
  }

  private static native long outer_of_vectors_native(int scalarKind, long ctx, int op, long a, long b);

  public static Tensor diag(Tensor x, long k) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("diag");
    try {
      return Results.tensor(scope, x, diag_native(0, Arguments.scope(scope), Arguments.tensor("diag", "x", x), k));
    } catch (NativeFailure failure) {
      throw failure.translate("diag", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long diag_native(int scalarKind, long ctx, long x, long k);

  public static Tensor kron(Tensor x, Tensor other) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("kron");
    try {
      return Results.tensor(scope, x, kron_native(0, Arguments.scope(scope), Arguments.tensor("kron", "x", x), Arguments.tensor("kron", "other", other)));
    } catch (NativeFailure failure) {
      throw failure.translate("kron", scope, (Object) x, (Object) other);
    } finally {
      Reference.reachabilityFence(x);
      Reference.reachabilityFence(other);
    }
  }

  private static native long kron_native(int scalarKind, long ctx, long x, long other);

  public static Tensor cross(Tensor a, Tensor b, int axis) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("cross");
    try {
      return Results.tensor(scope, a, cross_native(0, Arguments.scope(scope), Arguments.tensor("cross", "a", a), Arguments.tensor("cross", "b", b), axis));
    } catch (NativeFailure failure) {
      throw failure.translate("cross", scope, (Object) a, (Object) b);
    } finally {
      Reference.reachabilityFence(a);
      Reference.reachabilityFence(b);
    }
  }

  private static native long cross_native(int scalarKind, long ctx, long a, long b, int axis);

  public static Tensor matrixPower(Tensor a, long power) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("matrixPower");
    try {
      return Results.tensor(scope, a, matrix_power_native(0, Arguments.scope(scope), Arguments.tensor("matrixPower", "a", a), power));
    } catch (NativeFailure failure) {
      throw failure.translate("matrixPower", scope, (Object) a);
    } finally {
      Reference.reachabilityFence(a);
    }
  }

  private static native long matrix_power_native(int scalarKind, long ctx, long a, long power);

  public static Tensor vectorNorm(Tensor x, Axes axes, double order) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("vectorNorm");
    try {
      return Results.tensor(scope, x, vector_norm_native(0, Arguments.scope(scope), Arguments.tensor("vectorNorm", "x", x), Arguments.axes("vectorNorm", "axes", axes), order));
    } catch (NativeFailure failure) {
      throw failure.translate("vectorNorm", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long vector_norm_native(int scalarKind, long ctx, long x, int[] axes, double order);

  public static Tensor matrixNorm(Tensor x, int norm, boolean keepDims) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("matrixNorm");
    try {
      return Results.tensor(scope, x, matrix_norm_native(0, Arguments.scope(scope), Arguments.tensor("matrixNorm", "x", x), norm, keepDims));
    } catch (NativeFailure failure) {
      throw failure.translate("matrixNorm", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long matrix_norm_native(int scalarKind, long ctx, long x, int norm, boolean keepDims);
}
