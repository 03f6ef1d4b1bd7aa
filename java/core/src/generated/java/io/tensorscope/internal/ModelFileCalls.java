// Generated from rust/jni/src/calls by `./dev generate`. Do not edit.

package io.tensorscope.internal;

import io.tensorscope.*;
import java.io.*;
import java.lang.ref.Reference;

public final class ModelFileCalls {
  static final long FINGERPRINT = 0xd2477235a59cf591L;

  private ModelFileCalls() {}

  public static void loadModel(String op, java.nio.file.Path path) throws IOException {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      load_model_native(0, Arguments.scope(scope), 0, FileArguments.path(op, "path", path));
    } catch (NativeFailure failure) {
      throw failure.translateChecked(op, scope);
    }
  }

  private static native void load_model_native(int scalarKind, long ctx, int op, byte[] path);

  public static void readModel(String op, String name, InputStream stream) throws IOException {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      read_model_native(0, Arguments.scope(scope), 0, Arguments.present(op, "name", name), new StreamReader(Arguments.present(op, "stream", stream)));
    } catch (NativeFailure failure) {
      throw failure.translateChecked(op, scope);
    }
  }

  private static native void read_model_native(int scalarKind, long ctx, int op, String name, io.tensorscope.internal.StreamReader stream);
}
