// Generated from rust/jni/src/calls by `./dev generate`. Do not edit.

package io.tensorscope.internal;

import io.tensorscope.*;
import java.io.*;
import java.lang.ref.Reference;

public final class ElementwiseCalls {
  static final long FINGERPRINT = 0xbaca5d2cbc02bb25L;

  private ElementwiseCalls() {}

  public static Tensor unary(UnaryOp op, Tensor x) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return Results.tensor(scope, x, unary_native(0, Arguments.scope(scope), Arguments.code(op, "op", op), Arguments.tensor(op, "x", x)));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long unary_native(int scalarKind, long ctx, int op, long x);

  public static Tensor binary(BinaryOp op, Tensor x, Tensor other) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return Results.tensor(scope, x, binary_native(0, Arguments.scope(scope), Arguments.code(op, "op", op), Arguments.tensor(op, "x", x), Arguments.tensor(op, "other", other)));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) x, (Object) other);
    } finally {
      Reference.reachabilityFence(x);
      Reference.reachabilityFence(other);
    }
  }

  private static native long binary_native(int scalarKind, long ctx, int op, long x, long other);

  public static Tensor binaryScalar(BinaryOp op, Tensor x, long other) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return Results.tensor(scope, x, binary_scalar_native(0, Arguments.scope(scope), Arguments.code(op, "op", op), Arguments.tensor(op, "x", x), Arguments.bits(other)));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  public static Tensor binaryScalar(BinaryOp op, Tensor x, double other) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return Results.tensor(scope, x, binary_scalar_native(1, Arguments.scope(scope), Arguments.code(op, "op", op), Arguments.tensor(op, "x", x), Arguments.bits(other)));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  public static Tensor binaryScalar(BinaryOp op, Tensor x, boolean other) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return Results.tensor(scope, x, binary_scalar_native(2, Arguments.scope(scope), Arguments.code(op, "op", op), Arguments.tensor(op, "x", x), Arguments.bits(other)));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long binary_scalar_native(int scalarKind, long ctx, int op, long x, long other);

  public static Tensor reverse(String op, BinaryOp function, Tensor x, long left) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return Results.tensor(scope, x, reverse_native(0, Arguments.scope(scope), 0, Arguments.code(op, "function", function), Arguments.tensor(op, "x", x), Arguments.bits(left)));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  public static Tensor reverse(String op, BinaryOp function, Tensor x, double left) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return Results.tensor(scope, x, reverse_native(1, Arguments.scope(scope), 0, Arguments.code(op, "function", function), Arguments.tensor(op, "x", x), Arguments.bits(left)));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  public static Tensor reverse(String op, BinaryOp function, Tensor x, boolean left) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return Results.tensor(scope, x, reverse_native(2, Arguments.scope(scope), 0, Arguments.code(op, "function", function), Arguments.tensor(op, "x", x), Arguments.bits(left)));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long reverse_native(int scalarKind, long ctx, int op, int function, long x, long left);

  public static void inPlace(String op, BinaryOp function, Tensor x, Tensor other) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      in_place_native(0, Arguments.scope(scope), 0, Arguments.code(op, "function", function), Arguments.tensor(op, "x", x), Arguments.tensor(op, "other", other));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) x, (Object) other);
    } finally {
      Reference.reachabilityFence(x);
      Reference.reachabilityFence(other);
    }
  }

  private static native void in_place_native(int scalarKind, long ctx, int op, int function, long x, long other);

  public static void inPlaceScalar(String op, BinaryOp function, Tensor x, long other) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      in_place_scalar_native(0, Arguments.scope(scope), 0, Arguments.code(op, "function", function), Arguments.tensor(op, "x", x), Arguments.bits(other));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  public static void inPlaceScalar(String op, BinaryOp function, Tensor x, double other) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      in_place_scalar_native(1, Arguments.scope(scope), 0, Arguments.code(op, "function", function), Arguments.tensor(op, "x", x), Arguments.bits(other));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  public static void inPlaceScalar(String op, BinaryOp function, Tensor x, boolean other) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      in_place_scalar_native(2, Arguments.scope(scope), 0, Arguments.code(op, "function", function), Arguments.tensor(op, "x", x), Arguments.bits(other));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native void in_place_scalar_native(int scalarKind, long ctx, int op, int function, long x, long other);

  public static Tensor select(String op, Tensor condition, Tensor ifTrue, Tensor ifFalse) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return Results.tensor(scope, condition, select_native(0, Arguments.scope(scope), 0, Arguments.tensor(op, "condition", condition), Arguments.tensor(op, "ifTrue", ifTrue), Arguments.tensor(op, "ifFalse", ifFalse)));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) condition, (Object) ifTrue, (Object) ifFalse);
    } finally {
      Reference.reachabilityFence(condition);
      Reference.reachabilityFence(ifTrue);
      Reference.reachabilityFence(ifFalse);
    }
  }

  private static native long select_native(int scalarKind, long ctx, int op, long condition, long ifTrue, long ifFalse);

  public static Tensor selectElseScalar(String op, Tensor condition, Tensor ifTrue, long ifFalse) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return Results.tensor(scope, condition, select_else_scalar_native(0, Arguments.scope(scope), 0, Arguments.tensor(op, "condition", condition), Arguments.tensor(op, "ifTrue", ifTrue), Arguments.bits(ifFalse)));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) condition, (Object) ifTrue);
    } finally {
      Reference.reachabilityFence(condition);
      Reference.reachabilityFence(ifTrue);
    }
  }

  public static Tensor selectElseScalar(String op, Tensor condition, Tensor ifTrue, double ifFalse) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return Results.tensor(scope, condition, select_else_scalar_native(1, Arguments.scope(scope), 0, Arguments.tensor(op, "condition", condition), Arguments.tensor(op, "ifTrue", ifTrue), Arguments.bits(ifFalse)));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) condition, (Object) ifTrue);
    } finally {
      Reference.reachabilityFence(condition);
      Reference.reachabilityFence(ifTrue);
    }
  }

  public static Tensor selectElseScalar(String op, Tensor condition, Tensor ifTrue, boolean ifFalse) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return Results.tensor(scope, condition, select_else_scalar_native(2, Arguments.scope(scope), 0, Arguments.tensor(op, "condition", condition), Arguments.tensor(op, "ifTrue", ifTrue), Arguments.bits(ifFalse)));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) condition, (Object) ifTrue);
    } finally {
      Reference.reachabilityFence(condition);
      Reference.reachabilityFence(ifTrue);
    }
  }

  private static native long select_else_scalar_native(int scalarKind, long ctx, int op, long condition, long ifTrue, long ifFalse);

  public static Tensor selectScalarElse(String op, Tensor condition, long ifTrue, Tensor ifFalse) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return Results.tensor(scope, condition, select_scalar_else_native(0, Arguments.scope(scope), 0, Arguments.tensor(op, "condition", condition), Arguments.bits(ifTrue), Arguments.tensor(op, "ifFalse", ifFalse)));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) condition, (Object) ifFalse);
    } finally {
      Reference.reachabilityFence(condition);
      Reference.reachabilityFence(ifFalse);
    }
  }

  public static Tensor selectScalarElse(String op, Tensor condition, double ifTrue, Tensor ifFalse) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return Results.tensor(scope, condition, select_scalar_else_native(1, Arguments.scope(scope), 0, Arguments.tensor(op, "condition", condition), Arguments.bits(ifTrue), Arguments.tensor(op, "ifFalse", ifFalse)));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) condition, (Object) ifFalse);
    } finally {
      Reference.reachabilityFence(condition);
      Reference.reachabilityFence(ifFalse);
    }
  }

  public static Tensor selectScalarElse(String op, Tensor condition, boolean ifTrue, Tensor ifFalse) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return Results.tensor(scope, condition, select_scalar_else_native(2, Arguments.scope(scope), 0, Arguments.tensor(op, "condition", condition), Arguments.bits(ifTrue), Arguments.tensor(op, "ifFalse", ifFalse)));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) condition, (Object) ifFalse);
    } finally {
      Reference.reachabilityFence(condition);
      Reference.reachabilityFence(ifFalse);
    }
  }

  private static native long select_scalar_else_native(int scalarKind, long ctx, int op, long condition, long ifTrue, long ifFalse);

  public static Tensor selectScalars(String op, Tensor condition, long ifTrue, long ifFalse) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return Results.tensor(scope, condition, select_scalars_native(0, Arguments.scope(scope), 0, Arguments.tensor(op, "condition", condition), Arguments.bits(ifTrue), Arguments.bits(ifFalse)));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) condition);
    } finally {
      Reference.reachabilityFence(condition);
    }
  }

  public static Tensor selectScalars(String op, Tensor condition, double ifTrue, double ifFalse) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return Results.tensor(scope, condition, select_scalars_native(1, Arguments.scope(scope), 0, Arguments.tensor(op, "condition", condition), Arguments.bits(ifTrue), Arguments.bits(ifFalse)));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) condition);
    } finally {
      Reference.reachabilityFence(condition);
    }
  }

  public static Tensor selectScalars(String op, Tensor condition, boolean ifTrue, boolean ifFalse) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return Results.tensor(scope, condition, select_scalars_native(2, Arguments.scope(scope), 0, Arguments.tensor(op, "condition", condition), Arguments.bits(ifTrue), Arguments.bits(ifFalse)));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) condition);
    } finally {
      Reference.reachabilityFence(condition);
    }
  }

  private static native long select_scalars_native(int scalarKind, long ctx, int op, long condition, long ifTrue, long ifFalse);

  public static Tensor clip(Tensor x, Tensor min, Tensor max) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("clip");
    try {
      return Results.tensor(scope, x, clip_native(0, Arguments.scope(scope), Arguments.tensor("clip", "x", x), Arguments.tensorOrNull(min), Arguments.tensorOrNull(max)));
    } catch (NativeFailure failure) {
      throw failure.translate("clip", scope, (Object) x, (Object) min, (Object) max);
    } finally {
      Reference.reachabilityFence(x);
      Reference.reachabilityFence(min);
      Reference.reachabilityFence(max);
    }
  }

  private static native long clip_native(int scalarKind, long ctx, long x, long min, long max);

  public static Tensor clipScalars(String op, Tensor x, long min, long max) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return Results.tensor(scope, x, clip_scalars_native(0, Arguments.scope(scope), 0, Arguments.tensor(op, "x", x), Arguments.bits(min), Arguments.bits(max)));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  public static Tensor clipScalars(String op, Tensor x, double min, double max) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return Results.tensor(scope, x, clip_scalars_native(1, Arguments.scope(scope), 0, Arguments.tensor(op, "x", x), Arguments.bits(min), Arguments.bits(max)));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  public static Tensor clipScalars(String op, Tensor x, boolean min, boolean max) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return Results.tensor(scope, x, clip_scalars_native(2, Arguments.scope(scope), 0, Arguments.tensor(op, "x", x), Arguments.bits(min), Arguments.bits(max)));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long clip_scalars_native(int scalarKind, long ctx, int op, long x, long min, long max);

  public static Tensor isClose(Tensor x, Tensor expected, double relative, double absolute, boolean equalNan) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("isClose");
    try {
      return Results.tensor(scope, x, is_close_native(0, Arguments.scope(scope), Arguments.tensor("isClose", "x", x), Arguments.tensor("isClose", "expected", expected), relative, absolute, equalNan));
    } catch (NativeFailure failure) {
      throw failure.translate("isClose", scope, (Object) x, (Object) expected);
    } finally {
      Reference.reachabilityFence(x);
      Reference.reachabilityFence(expected);
    }
  }

  private static native long is_close_native(int scalarKind, long ctx, long x, long expected, double relative, double absolute, boolean equalNan);

  public static boolean allClose(Tensor x, Tensor expected, double relative, double absolute, boolean equalNan) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("allClose");
    try {
      return all_close_native(0, Arguments.scope(scope), Arguments.tensor("allClose", "x", x), Arguments.tensor("allClose", "expected", expected), relative, absolute, equalNan);
    } catch (NativeFailure failure) {
      throw failure.translate("allClose", scope, (Object) x, (Object) expected);
    } finally {
      Reference.reachabilityFence(x);
      Reference.reachabilityFence(expected);
    }
  }

  private static native boolean all_close_native(int scalarKind, long ctx, long x, long expected, double relative, double absolute, boolean equalNan);
}
