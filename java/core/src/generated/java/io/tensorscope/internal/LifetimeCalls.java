// Generated from rust/jni/src/calls by `./dev generate`. Do not edit.

package io.tensorscope.internal;

import io.tensorscope.*;
import java.io.*;
import java.lang.ref.Reference;

public final class LifetimeCalls {
  static final long FINGERPRINT = 0x11920209a20f7fL;

  private LifetimeCalls() {}

  public static long openScope(String op, ScopeState parent, String name, long limit, long reservation, java.nio.file.Path spill, long timeoutNanos, boolean isInterruptible) {
    Library.require();
    try {
      return open_scope_native(0, 0, Arguments.scope(parent), name, limit, reservation, spill == null ? null : FileArguments.path(op, "spill", spill), timeoutNanos, isInterruptible);
    } catch (NativeFailure failure) {
      throw failure.translate(op, null, (Object) parent);
    } finally {
      Reference.reachabilityFence(parent);
    }
  }

  private static native long open_scope_native(int scalarKind, int op, long parent, String name, long limit, long reservation, byte[] spill, long timeoutNanos, boolean isInterruptible);

  public static long nanosLeft(String op, ScopeState scope) {
    Library.require();
    try {
      return nanos_left_native(0, 0, Arguments.scope(scope));
    } catch (NativeFailure failure) {
      throw failure.translate(op, null, (Object) scope);
    } finally {
      Reference.reachabilityFence(scope);
    }
  }

  private static native long nanos_left_native(int scalarKind, int op, long scope);

  public static long shortfallBeyondReservations(long handle) {
    Library.require();
    try {
      return shortfall_beyond_reservations_native(0, handle);
    } catch (NativeFailure failure) {
      throw failure.translate("shortfallBeyondReservations", null);
    }
  }

  private static native long shortfall_beyond_reservations_native(int scalarKind, long handle);

  public static boolean tryReserve(String op, ScopeState scope, boolean isFirst) {
    Library.require();
    try {
      return try_reserve_native(0, 0, Arguments.scope(scope), isFirst);
    } catch (NativeFailure failure) {
      throw failure.translate(op, null, (Object) scope);
    } finally {
      Reference.reachabilityFence(scope);
    }
  }

  private static native boolean try_reserve_native(int scalarKind, int op, long scope, boolean isFirst);

  public static void reserve(String op, ScopeState scope, boolean isNext, String wait) {
    Library.require();
    try {
      reserve_native(0, 0, Arguments.scope(scope), isNext, Arguments.present(op, "wait", wait));
    } catch (NativeFailure failure) {
      throw failure.translate(op, null, (Object) scope);
    } finally {
      Reference.reachabilityFence(scope);
    }
  }

  private static native void reserve_native(int scalarKind, int op, long scope, boolean isNext, String wait);

  public static long closeScope(long handle) {
    Library.require();
    try {
      return close_scope_native(0, handle);
    } catch (NativeFailure failure) {
      throw failure.translate("closeScope", null);
    }
  }

  private static native long close_scope_native(int scalarKind, long handle);

  public static long scopeBytes(long handle, boolean peak) {
    Library.require();
    try {
      return scope_bytes_native(0, handle, peak);
    } catch (NativeFailure failure) {
      throw failure.translate("scopeBytes", null);
    }
  }

  private static native long scope_bytes_native(int scalarKind, long handle, boolean peak);

  public static void closeTensor(long handle) {
    Library.require();
    try {
      close_tensor_native(0, handle);
    } catch (NativeFailure failure) {
      throw failure.translate("closeTensor", null);
    }
  }

  private static native void close_tensor_native(int scalarKind, long handle);

  public static long scopeCost(long handle) {
    Library.require();
    try {
      return scope_cost_native(0, handle);
    } catch (NativeFailure failure) {
      throw failure.translate("scopeCost", null);
    }
  }

  private static native long scope_cost_native(int scalarKind, long handle);

  public static long storageBytes(long handle) {
    Library.require();
    try {
      return storage_bytes_native(0, handle);
    } catch (NativeFailure failure) {
      throw failure.translate("storageBytes", null);
    }
  }

  private static native long storage_bytes_native(int scalarKind, long handle);

  public static long reapTensor(long handle) {
    Library.require();
    try {
      return reap_tensor_native(0, handle);
    } catch (NativeFailure failure) {
      throw failure.translate("reapTensor", null);
    }
  }

  private static native long reap_tensor_native(int scalarKind, long handle);

  public static void reapScope(long handle) {
    Library.require();
    try {
      reap_scope_native(0, handle);
    } catch (NativeFailure failure) {
      throw failure.translate("reapScope", null);
    }
  }

  private static native void reap_scope_native(int scalarKind, long handle);

  public static long reapedBytes() {
    Library.require();
    try {
      return reaped_bytes_native(0);
    } catch (NativeFailure failure) {
      throw failure.translate("reapedBytes", null);
    }
  }

  private static native long reaped_bytes_native(int scalarKind);

  public static boolean isOpen(long handle) {
    Library.require();
    try {
      return is_open_native(0, handle);
    } catch (NativeFailure failure) {
      throw failure.translate("isOpen", null);
    }
  }

  private static native boolean is_open_native(int scalarKind, long handle);

  public static void moveTensor(String op, Tensor x, ScopeState target) {
    Library.require();
    try {
      move_tensor_native(0, 0, Arguments.tensor(op, "x", x), Arguments.scope(target));
    } catch (NativeFailure failure) {
      throw failure.translate(op, null, (Object) x, (Object) target);
    } finally {
      Reference.reachabilityFence(x);
      Reference.reachabilityFence(target);
    }
  }

  private static native void move_tensor_native(int scalarKind, int op, long x, long target);

  public static long[] shapeOf(long handle) {
    Library.require();
    try {
      return shape_of_native(0, handle);
    } catch (NativeFailure failure) {
      throw failure.translate("shapeOf", null);
    }
  }

  private static native long[] shape_of_native(int scalarKind, long handle);
}
