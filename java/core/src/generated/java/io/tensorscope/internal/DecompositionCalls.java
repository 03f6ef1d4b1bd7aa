// Generated from rust/jni/src/calls by `./dev generate`. Do not edit.

package io.tensorscope.internal;

import io.tensorscope.*;
import java.io.*;
import java.lang.ref.Reference;

public final class DecompositionCalls {
  static final long FINGERPRINT = 0x7f9d4e609488198cL;

  private DecompositionCalls() {}

  public static Tensor solve(Tensor a, Tensor b) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("solve");
    try {
      return Results.tensor(scope, a, solve_native(0, Arguments.scope(scope), Arguments.tensor("solve", "a", a), Arguments.tensor("solve", "b", b)));
    } catch (NativeFailure failure) {
      throw failure.translate("solve", scope, (Object) a, (Object) b);
    } finally {
      Reference.reachabilityFence(a);
      Reference.reachabilityFence(b);
    }
  }

  private static native long solve_native(int scalarKind, long ctx, long a, long b);

  public static Tensor solveTriangular(Tensor a, Tensor b, boolean upper) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("solveTriangular");
    try {
      return Results.tensor(scope, a, solve_triangular_native(0, Arguments.scope(scope), Arguments.tensor("solveTriangular", "a", a), Arguments.tensor("solveTriangular", "b", b), upper));
    } catch (NativeFailure failure) {
      throw failure.translate("solveTriangular", scope, (Object) a, (Object) b);
    } finally {
      Reference.reachabilityFence(a);
      Reference.reachabilityFence(b);
    }
  }

  private static native long solve_triangular_native(int scalarKind, long ctx, long a, long b, boolean upper);

  public static Tensor choleskySolve(Tensor factor, Tensor b, boolean upper) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("choleskySolve");
    try {
      return Results.tensor(scope, factor, cholesky_solve_native(0, Arguments.scope(scope), Arguments.tensor("choleskySolve", "factor", factor), Arguments.tensor("choleskySolve", "b", b), upper));
    } catch (NativeFailure failure) {
      throw failure.translate("choleskySolve", scope, (Object) factor, (Object) b);
    } finally {
      Reference.reachabilityFence(factor);
      Reference.reachabilityFence(b);
    }
  }

  private static native long cholesky_solve_native(int scalarKind, long ctx, long factor, long b, boolean upper);

  public static Tensor inv(Tensor a) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("inv");
    try {
      return Results.tensor(scope, a, inv_native(0, Arguments.scope(scope), Arguments.tensor("inv", "a", a)));
    } catch (NativeFailure failure) {
      throw failure.translate("inv", scope, (Object) a);
    } finally {
      Reference.reachabilityFence(a);
    }
  }

  private static native long inv_native(int scalarKind, long ctx, long a);

  public static Tensor det(Tensor a) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("det");
    try {
      return Results.tensor(scope, a, det_native(0, Arguments.scope(scope), Arguments.tensor("det", "a", a)));
    } catch (NativeFailure failure) {
      throw failure.translate("det", scope, (Object) a);
    } finally {
      Reference.reachabilityFence(a);
    }
  }

  private static native long det_native(int scalarKind, long ctx, long a);

  public static Tensor[] slogdet(Tensor a) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("slogdet");
    try {
      return Results.tensors(scope, a, slogdet_native(0, Arguments.scope(scope), Arguments.tensor("slogdet", "a", a)));
    } catch (NativeFailure failure) {
      throw failure.translate("slogdet", scope, (Object) a);
    } finally {
      Reference.reachabilityFence(a);
    }
  }

  private static native long[] slogdet_native(int scalarKind, long ctx, long a);

  public static Tensor cholesky(Tensor a, boolean upper) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("cholesky");
    try {
      return Results.tensor(scope, a, cholesky_native(0, Arguments.scope(scope), Arguments.tensor("cholesky", "a", a), upper));
    } catch (NativeFailure failure) {
      throw failure.translate("cholesky", scope, (Object) a);
    } finally {
      Reference.reachabilityFence(a);
    }
  }

  private static native long cholesky_native(int scalarKind, long ctx, long a, boolean upper);

  public static Tensor[] lu(Tensor a) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("lu");
    try {
      return Results.tensors(scope, a, lu_native(0, Arguments.scope(scope), Arguments.tensor("lu", "a", a)));
    } catch (NativeFailure failure) {
      throw failure.translate("lu", scope, (Object) a);
    } finally {
      Reference.reachabilityFence(a);
    }
  }

  private static native long[] lu_native(int scalarKind, long ctx, long a);

  public static Tensor[] qr(Tensor a, boolean complete) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("qr");
    try {
      return Results.tensors(scope, a, qr_native(0, Arguments.scope(scope), Arguments.tensor("qr", "a", a), complete));
    } catch (NativeFailure failure) {
      throw failure.translate("qr", scope, (Object) a);
    } finally {
      Reference.reachabilityFence(a);
    }
  }

  private static native long[] qr_native(int scalarKind, long ctx, long a, boolean complete);

  public static Tensor[] svd(Tensor a, boolean full) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("svd");
    try {
      return Results.tensors(scope, a, svd_native(0, Arguments.scope(scope), Arguments.tensor("svd", "a", a), full));
    } catch (NativeFailure failure) {
      throw failure.translate("svd", scope, (Object) a);
    } finally {
      Reference.reachabilityFence(a);
    }
  }

  private static native long[] svd_native(int scalarKind, long ctx, long a, boolean full);

  public static Tensor svdvals(Tensor a) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("svdvals");
    try {
      return Results.tensor(scope, a, svdvals_native(0, Arguments.scope(scope), Arguments.tensor("svdvals", "a", a)));
    } catch (NativeFailure failure) {
      throw failure.translate("svdvals", scope, (Object) a);
    } finally {
      Reference.reachabilityFence(a);
    }
  }

  private static native long svdvals_native(int scalarKind, long ctx, long a);

  public static Tensor[] eigh(Tensor a) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("eigh");
    try {
      return Results.tensors(scope, a, eigh_native(0, Arguments.scope(scope), Arguments.tensor("eigh", "a", a)));
    } catch (NativeFailure failure) {
      throw failure.translate("eigh", scope, (Object) a);
    } finally {
      Reference.reachabilityFence(a);
    }
  }

  private static native long[] eigh_native(int scalarKind, long ctx, long a);

  public static Tensor eigvalsh(Tensor a) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("eigvalsh");
    try {
      return Results.tensor(scope, a, eigvalsh_native(0, Arguments.scope(scope), Arguments.tensor("eigvalsh", "a", a)));
    } catch (NativeFailure failure) {
      throw failure.translate("eigvalsh", scope, (Object) a);
    } finally {
      Reference.reachabilityFence(a);
    }
  }

  private static native long eigvalsh_native(int scalarKind, long ctx, long a);

  public static Tensor[] eig(Tensor a) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("eig");
    try {
      return Results.tensors(scope, a, eig_native(0, Arguments.scope(scope), Arguments.tensor("eig", "a", a)));
    } catch (NativeFailure failure) {
      throw failure.translate("eig", scope, (Object) a);
    } finally {
      Reference.reachabilityFence(a);
    }
  }

  private static native long[] eig_native(int scalarKind, long ctx, long a);

  public static Tensor eigvals(Tensor a) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("eigvals");
    try {
      return Results.tensor(scope, a, eigvals_native(0, Arguments.scope(scope), Arguments.tensor("eigvals", "a", a)));
    } catch (NativeFailure failure) {
      throw failure.translate("eigvals", scope, (Object) a);
    } finally {
      Reference.reachabilityFence(a);
    }
  }

  private static native long eigvals_native(int scalarKind, long ctx, long a);

  public static Tensor pinv(Tensor a, double tolerance) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("pinv");
    try {
      return Results.tensor(scope, a, pinv_native(0, Arguments.scope(scope), Arguments.tensor("pinv", "a", a), tolerance));
    } catch (NativeFailure failure) {
      throw failure.translate("pinv", scope, (Object) a);
    } finally {
      Reference.reachabilityFence(a);
    }
  }

  private static native long pinv_native(int scalarKind, long ctx, long a, double tolerance);

  public static Tensor matrixRank(Tensor a, double tol, boolean hasRtol, double rtol) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("matrixRank");
    try {
      return Results.tensor(scope, a, matrix_rank_native(0, Arguments.scope(scope), Arguments.tensor("matrixRank", "a", a), tol, hasRtol, rtol));
    } catch (NativeFailure failure) {
      throw failure.translate("matrixRank", scope, (Object) a);
    } finally {
      Reference.reachabilityFence(a);
    }
  }

  private static native long matrix_rank_native(int scalarKind, long ctx, long a, double tol, boolean hasRtol, double rtol);

  public static Tensor[] lstsq(Tensor a, Tensor b, boolean isGiven, double tolerance) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("lstsq");
    try {
      return Results.tensors(scope, a, lstsq_native(0, Arguments.scope(scope), Arguments.tensor("lstsq", "a", a), Arguments.tensor("lstsq", "b", b), isGiven, tolerance));
    } catch (NativeFailure failure) {
      throw failure.translate("lstsq", scope, (Object) a, (Object) b);
    } finally {
      Reference.reachabilityFence(a);
      Reference.reachabilityFence(b);
    }
  }

  private static native long[] lstsq_native(int scalarKind, long ctx, long a, long b, boolean isGiven, double tolerance);

  public static Tensor cond(Tensor a, int norm) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("cond");
    try {
      return Results.tensor(scope, a, cond_native(0, Arguments.scope(scope), Arguments.tensor("cond", "a", a), norm));
    } catch (NativeFailure failure) {
      throw failure.translate("cond", scope, (Object) a);
    } finally {
      Reference.reachabilityFence(a);
    }
  }

  private static native long cond_native(int scalarKind, long ctx, long a, int norm);
}
