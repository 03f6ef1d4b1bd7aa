// Generated from rust/jni/src/calls by `./dev generate`. Do not edit.

package io.tensorscope.internal;

import io.tensorscope.*;
import java.io.*;
import java.lang.ref.Reference;

public final class PackedCalls {
  static final long FINGERPRINT = 0xf8466cea6b07acfcL;

  private PackedCalls() {}

  public static Tensor packWeight(String op, Tensor weight, int bits, int blockSize, boolean quantizesInputs) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return Results.tensor(scope, weight, pack_weight_native(0, Arguments.scope(scope), 0, Arguments.tensor(op, "weight", weight), bits, blockSize, quantizesInputs));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) weight);
    } finally {
      Reference.reachabilityFence(weight);
    }
  }

  private static native long pack_weight_native(int scalarKind, long ctx, int op, long weight, int bits, int blockSize, boolean quantizesInputs);

  public static Tensor packedLinear(String op, Tensor x, Tensor panels, Tensor bias, DType dtype, long outputs, long inputs, int bits, int blockSize, boolean quantizesInputs) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return Results.tensor(scope, x, packed_linear_native(0, Arguments.scope(scope), 0, Arguments.tensor(op, "x", x), Arguments.tensor(op, "panels", panels), Arguments.tensorOrNull(bias), Arguments.code(op, "dtype", dtype), outputs, inputs, bits, blockSize, quantizesInputs));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) x, (Object) panels, (Object) bias);
    } finally {
      Reference.reachabilityFence(x);
      Reference.reachabilityFence(panels);
      Reference.reachabilityFence(bias);
    }
  }

  private static native long packed_linear_native(int scalarKind, long ctx, int op, long x, long panels, long bias, int dtype, long outputs, long inputs, int bits, int blockSize, boolean quantizesInputs);
}
