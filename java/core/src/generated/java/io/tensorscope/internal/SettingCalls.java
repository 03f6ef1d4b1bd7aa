// Generated from rust/jni/src/calls by `./dev generate`. Do not edit.

package io.tensorscope.internal;

import io.tensorscope.*;
import java.io.*;
import java.lang.ref.Reference;

public final class SettingCalls {
  static final long FINGERPRINT = 0xc0f6ed8a139769c3L;

  private SettingCalls() {}

  public static String setting(String op, String file, String document, String path) throws IOException {
    Library.require();
    try {
      return setting_native(0, 0, Arguments.present(op, "file", file), Arguments.present(op, "document", document), Arguments.present(op, "path", path));
    } catch (NativeFailure failure) {
      throw failure.translateChecked(op, null);
    }
  }

  private static native String setting_native(int scalarKind, int op, String file, String document, String path);
}
