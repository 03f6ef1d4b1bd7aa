// Generated from rust/jni/src/calls by `./dev generate`. Do not edit.

package io.tensorscope.internal;

import io.tensorscope.*;
import java.io.*;
import java.lang.ref.Reference;

public final class JvmCalls {
  static final long FINGERPRINT = 0x39f5fc7025a91d23L;

  private JvmCalls() {}

  public static String[] jvmOptions() {
    Library.require();
    try {
      return jvm_options_native(0);
    } catch (NativeFailure failure) {
      throw failure.translate("jvmOptions", null);
    }
  }

  private static native String[] jvm_options_native(int scalarKind);

  public static void forceCollection() {
    Library.require();
    try {
      force_collection_native(0);
    } catch (NativeFailure failure) {
      throw failure.translate("forceCollection", null);
    }
  }

  private static native void force_collection_native(int scalarKind);
}
