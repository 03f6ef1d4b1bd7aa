// Generated from rust/jni/src/calls by `./dev generate`. Do not edit.

package io.tensorscope.internal;

import io.tensorscope.*;
import java.io.*;
import java.lang.ref.Reference;

public final class DataCalls {
  static final long FINGERPRINT = 0xa383ef9c52d03824L;

  private DataCalls() {}

  public static Tensor allocate(String op, DType dtype, long[] shape) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return Results.tensor(scope, null, allocate_native(0, Arguments.scope(scope), 0, Arguments.code(op, "dtype", dtype), Arguments.present(op, "shape", shape)));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope);
    }
  }

  private static native long allocate_native(int scalarKind, long ctx, int op, int dtype, long[] shape);

  public static Tensor wrap(java.nio.ByteBuffer buffer, boolean writable, DType dtype, long[] shape) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("wrap");
    try {
      return Results.tensor(scope, null, wrap_native(0, Arguments.scope(scope), buffer, writable, Arguments.code("wrap", "dtype", dtype), Arguments.present("wrap", "shape", shape)));
    } catch (NativeFailure failure) {
      throw failure.translate("wrap", scope);
    }
  }

  private static native long wrap_native(int scalarKind, long ctx, java.nio.ByteBuffer buffer, boolean writable, int dtype, long[] shape);

  public static Tensor wrapSegment(String op, Object arena, long address, long len, boolean writable, DType dtype, long[] shape) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return Results.tensor(scope, null, wrap_segment_native(0, Arguments.scope(scope), 0, arena, address, len, writable, Arguments.code(op, "dtype", dtype), Arguments.present(op, "shape", shape)));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope);
    }
  }

  private static native long wrap_segment_native(int scalarKind, long ctx, int op, Object arena, long address, long len, boolean writable, int dtype, long[] shape);

  public static void checkRange(String op, Tensor x, long start, int count) {
    Library.require();
    try {
      check_range_native(0, 0, Arguments.tensor(op, "x", x), start, count);
    } catch (NativeFailure failure) {
      throw failure.translate(op, null, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native void check_range_native(int scalarKind, int op, long x, long start, int count);

  public static void read(String op, Tensor x, long start, int count, Object array, DType arrayType, int offset, DType element, boolean swap) {
    Library.require();
    try {
      read_native(0, 0, Arguments.tensor(op, "x", x), start, count, Arguments.present(op, "array", array), Arguments.code(op, "arrayType", arrayType), offset, Arguments.code(op, "element", element), swap);
    } catch (NativeFailure failure) {
      throw failure.translate(op, null, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native void read_native(int scalarKind, int op, long x, long start, int count, Object array, int arrayType, int offset, int element, boolean swap);

  public static void write(String op, Tensor x, long start, int count, Object array, DType arrayType, int offset, DType element, boolean swap) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      write_native(0, Arguments.scope(scope), 0, Arguments.tensor(op, "x", x), start, count, Arguments.present(op, "array", array), Arguments.code(op, "arrayType", arrayType), offset, Arguments.code(op, "element", element), swap);
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native void write_native(int scalarKind, long ctx, int op, long x, long start, int count, Object array, int arrayType, int offset, int element, boolean swap);

  public static double getDouble(Tensor x, long[] index) {
    Library.require();
    try {
      return get_double_native(0, Arguments.tensor("getDouble", "x", x), Arguments.present("getDouble", "index", index));
    } catch (NativeFailure failure) {
      throw failure.translate("getDouble", null, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native double get_double_native(int scalarKind, long x, long[] index);

  public static double getFloat(Tensor x, long[] index) {
    Library.require();
    try {
      return get_float_native(0, Arguments.tensor("getFloat", "x", x), Arguments.present("getFloat", "index", index));
    } catch (NativeFailure failure) {
      throw failure.translate("getFloat", null, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native double get_float_native(int scalarKind, long x, long[] index);

  public static long getLong(Tensor x, long[] index) {
    Library.require();
    try {
      return get_long_native(0, Arguments.tensor("getLong", "x", x), Arguments.present("getLong", "index", index));
    } catch (NativeFailure failure) {
      throw failure.translate("getLong", null, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long get_long_native(int scalarKind, long x, long[] index);

  public static boolean getBoolean(Tensor x, long[] index) {
    Library.require();
    try {
      return get_boolean_native(0, Arguments.tensor("getBoolean", "x", x), Arguments.present("getBoolean", "index", index));
    } catch (NativeFailure failure) {
      throw failure.translate("getBoolean", null, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native boolean get_boolean_native(int scalarKind, long x, long[] index);

  public static void set(String op, Tensor x, long value, long[] index) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      set_native(0, Arguments.scope(scope), 0, Arguments.tensor(op, "x", x), Arguments.bits(value), Arguments.present(op, "index", index));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  public static void set(String op, Tensor x, double value, long[] index) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      set_native(1, Arguments.scope(scope), 0, Arguments.tensor(op, "x", x), Arguments.bits(value), Arguments.present(op, "index", index));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  public static void set(String op, Tensor x, boolean value, long[] index) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      set_native(2, Arguments.scope(scope), 0, Arguments.tensor(op, "x", x), Arguments.bits(value), Arguments.present(op, "index", index));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native void set_native(int scalarKind, long ctx, int op, long x, long value, long[] index);

  public static void fill(Tensor x, long value) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("fill");
    try {
      fill_native(0, Arguments.scope(scope), Arguments.tensor("fill", "x", x), Arguments.bits(value));
    } catch (NativeFailure failure) {
      throw failure.translate("fill", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  public static void fill(Tensor x, double value) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("fill");
    try {
      fill_native(1, Arguments.scope(scope), Arguments.tensor("fill", "x", x), Arguments.bits(value));
    } catch (NativeFailure failure) {
      throw failure.translate("fill", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  public static void fill(Tensor x, boolean value) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("fill");
    try {
      fill_native(2, Arguments.scope(scope), Arguments.tensor("fill", "x", x), Arguments.bits(value));
    } catch (NativeFailure failure) {
      throw failure.translate("fill", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native void fill_native(int scalarKind, long ctx, long x, long value);

  public static void assign(Tensor x, Tensor source) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("assign");
    try {
      assign_native(0, Arguments.scope(scope), Arguments.tensor("assign", "x", x), Arguments.tensor("assign", "source", source));
    } catch (NativeFailure failure) {
      throw failure.translate("assign", scope, (Object) x, (Object) source);
    } finally {
      Reference.reachabilityFence(x);
      Reference.reachabilityFence(source);
    }
  }

  private static native void assign_native(int scalarKind, long ctx, long x, long source);

  public static Tensor copy(Tensor x) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("copy");
    try {
      return Results.tensor(scope, x, copy_native(0, Arguments.scope(scope), Arguments.tensor("copy", "x", x)));
    } catch (NativeFailure failure) {
      throw failure.translate("copy", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long copy_native(int scalarKind, long ctx, long x);

  public static Tensor astype(Tensor x, DType dtype) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("astype");
    try {
      return Results.tensor(scope, x, astype_native(0, Arguments.scope(scope), Arguments.tensor("astype", "x", x), Arguments.code("astype", "dtype", dtype)));
    } catch (NativeFailure failure) {
      throw failure.translate("astype", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long astype_native(int scalarKind, long ctx, long x, int dtype);

  public static boolean isReadOnly(Tensor x) {
    Library.require();
    try {
      return is_read_only_native(0, Arguments.tensor("isReadOnly", "x", x));
    } catch (NativeFailure failure) {
      throw failure.translate("isReadOnly", null, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native boolean is_read_only_native(int scalarKind, long x);

  public static String display(Tensor x) {
    Library.require();
    try {
      return display_native(0, Arguments.tensor("display", "x", x));
    } catch (NativeFailure failure) {
      throw failure.translate("display", null, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native String display_native(int scalarKind, long x);
}
