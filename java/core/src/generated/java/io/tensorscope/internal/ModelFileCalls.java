// Generated from rust/jni/src/calls by `./dev generate`. Do not edit.

package io.tensorscope.internal;

import io.tensorscope.*;
import java.io.*;
import java.lang.ref.Reference;

public final class ModelFileCalls {
  static final long FINGERPRINT = 0xd489725043dc232aL;

  private ModelFileCalls() {}

  public static void loadModel(String op, java.nio.file.Path path, boolean mapsWeights, boolean freezesInitializers) throws IOException {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      load_model_native(0, Arguments.scope(scope), 0, FileArguments.path(op, "path", path), mapsWeights, freezesInitializers);
    } catch (NativeFailure failure) {
      throw failure.translateChecked(op, scope);
    }
  }

  private static native void load_model_native(int scalarKind, long ctx, int op, byte[] path, boolean mapsWeights, boolean freezesInitializers);
}
