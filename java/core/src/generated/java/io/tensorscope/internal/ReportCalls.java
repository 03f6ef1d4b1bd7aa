// Generated from rust/jni/src/calls by `./dev generate`. Do not edit.

package io.tensorscope.internal;

import io.tensorscope.*;
import java.io.*;
import java.lang.ref.Reference;

public final class ReportCalls {
  static final long FINGERPRINT = 0x17d3720ca926f6a8L;

  private ReportCalls() {}

  public static long[] usage() {
    Library.require();
    try {
      return usage_native(0);
    } catch (NativeFailure failure) {
      throw failure.translate("usage", null);
    }
  }

  private static native long[] usage_native(int scalarKind);

  public static long limitBytes() {
    Library.require();
    try {
      return limit_bytes_native(0);
    } catch (NativeFailure failure) {
      throw failure.translate("limitBytes", null);
    }
  }

  private static native long limit_bytes_native(int scalarKind);

  public static String limitOrigin() {
    Library.require();
    try {
      return limit_origin_native(0);
    } catch (NativeFailure failure) {
      throw failure.translate("limitOrigin", null);
    }
  }

  private static native String limit_origin_native(int scalarKind);

  public static void setLimitBytes(long limit) {
    Library.require();
    try {
      set_limit_bytes_native(0, limit);
    } catch (NativeFailure failure) {
      throw failure.translate("setLimitBytes", null);
    }
  }

  private static native void set_limit_bytes_native(int scalarKind, long limit);

  public static void trim() {
    Library.require();
    try {
      trim_native(0);
    } catch (NativeFailure failure) {
      throw failure.translate("trim", null);
    }
  }

  private static native void trim_native(int scalarKind);

  public static long[] scopes() {
    Library.require();
    try {
      return scopes_native(0);
    } catch (NativeFailure failure) {
      throw failure.translate("scopes", null);
    }
  }

  private static native long[] scopes_native(int scalarKind);

  public static String scopeName(long handle) {
    Library.require();
    try {
      return scope_name_native(0, handle);
    } catch (NativeFailure failure) {
      throw failure.translate("scopeName", null);
    }
  }

  private static native String scope_name_native(int scalarKind, long handle);

  public static long[] scopeFigures(long handle) {
    Library.require();
    try {
      return scope_figures_native(0, handle);
    } catch (NativeFailure failure) {
      throw failure.translate("scopeFigures", null);
    }
  }

  private static native long[] scope_figures_native(int scalarKind, long handle);

  public static long unscopedBytes() {
    Library.require();
    try {
      return unscoped_bytes_native(0);
    } catch (NativeFailure failure) {
      throw failure.translate("unscopedBytes", null);
    }
  }

  private static native long unscoped_bytes_native(int scalarKind);

  public static long[] census(long handle) {
    Library.require();
    try {
      return census_native(0, handle);
    } catch (NativeFailure failure) {
      throw failure.translate("census", null);
    }
  }

  private static native long[] census_native(int scalarKind, long handle);

  public static long tensorCount() {
    Library.require();
    try {
      return tensor_count_native(0);
    } catch (NativeFailure failure) {
      throw failure.translate("tensorCount", null);
    }
  }

  private static native long tensor_count_native(int scalarKind);

  public static void setOrigin(long handle, String origin) {
    Library.require();
    try {
      set_origin_native(0, handle, Arguments.present("setOrigin", "origin", origin));
    } catch (NativeFailure failure) {
      throw failure.translate("setOrigin", null);
    }
  }

  private static native void set_origin_native(int scalarKind, long handle, String origin);

  public static String origin(long handle) {
    Library.require();
    try {
      return origin_native(0, handle);
    } catch (NativeFailure failure) {
      throw failure.translate("origin", null);
    }
  }

  private static native String origin_native(int scalarKind, long handle);

  public static String describe(long handle) {
    Library.require();
    try {
      return describe_native(0, handle);
    } catch (NativeFailure failure) {
      throw failure.translate("describe", null);
    }
  }

  private static native String describe_native(int scalarKind, long handle);

  public static String quote(String name) {
    Library.require();
    try {
      return quote_native(0, Arguments.present("quote", "name", name));
    } catch (NativeFailure failure) {
      throw failure.translate("quote", null);
    }
  }

  private static native String quote_native(int scalarKind, String name);

  public static String formatBytes(long bytes) {
    Library.require();
    try {
      return format_bytes_native(0, bytes);
    } catch (NativeFailure failure) {
      throw failure.translate("formatBytes", null);
    }
  }

  private static native String format_bytes_native(int scalarKind, long bytes);
}
