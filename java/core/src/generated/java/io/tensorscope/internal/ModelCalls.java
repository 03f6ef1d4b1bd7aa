// Generated from rust/jni/src/calls by `./dev generate`. Do not edit.

package io.tensorscope.internal;

import io.tensorscope.*;
import java.io.*;
import java.lang.ref.Reference;

public final class ModelCalls {
  static final long FINGERPRINT = 0xb1519ee7b28dd79bL;

  private ModelCalls() {}

  public static Tensor[] runModel(String op, ScopeState model, Tensor[] inputs) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return Results.tensors(scope, null, run_model_native(0, Arguments.scope(scope), 0, Arguments.scope(model), Arguments.tensors(op, "inputs", inputs)));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) model, (Object) inputs);
    } finally {
      Reference.reachabilityFence(model);
      Reference.reachabilityFence(inputs);
    }
  }

  private static native long[] run_model_native(int scalarKind, long ctx, int op, long model, long[] inputs);

  public static long requiredBytes(String op, ScopeState model, long[] shapes) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return required_bytes_native(0, Arguments.scope(scope), 0, Arguments.scope(model), Arguments.present(op, "shapes", shapes));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) model);
    } finally {
      Reference.reachabilityFence(model);
    }
  }

  private static native long required_bytes_native(int scalarKind, long ctx, int op, long model, long[] shapes);

  public static int portCount(ScopeState model, boolean isOutput) {
    Library.require();
    try {
      return port_count_native(0, Arguments.scope(model), isOutput);
    } catch (NativeFailure failure) {
      throw failure.translate("portCount", null, (Object) model);
    } finally {
      Reference.reachabilityFence(model);
    }
  }

  private static native int port_count_native(int scalarKind, long model, boolean isOutput);

  public static String portName(ScopeState model, boolean isOutput, int index) {
    Library.require();
    try {
      return port_name_native(0, Arguments.scope(model), isOutput, index);
    } catch (NativeFailure failure) {
      throw failure.translate("portName", null, (Object) model);
    } finally {
      Reference.reachabilityFence(model);
    }
  }

  private static native String port_name_native(int scalarKind, long model, boolean isOutput, int index);

  public static DType portDtype(ScopeState model, boolean isOutput, int index) {
    Library.require();
    try {
      return Results.dtype(port_dtype_native(0, Arguments.scope(model), isOutput, index));
    } catch (NativeFailure failure) {
      throw failure.translate("portDtype", null, (Object) model);
    } finally {
      Reference.reachabilityFence(model);
    }
  }

  private static native int port_dtype_native(int scalarKind, long model, boolean isOutput, int index);

  public static long[] portLengths(ScopeState model, boolean isOutput, int index) {
    Library.require();
    try {
      return port_lengths_native(0, Arguments.scope(model), isOutput, index);
    } catch (NativeFailure failure) {
      throw failure.translate("portLengths", null, (Object) model);
    } finally {
      Reference.reachabilityFence(model);
    }
  }

  private static native long[] port_lengths_native(int scalarKind, long model, boolean isOutput, int index);

  public static String axisName(ScopeState model, boolean isOutput, int index, int axis) {
    Library.require();
    try {
      return axis_name_native(0, Arguments.scope(model), isOutput, index, axis);
    } catch (NativeFailure failure) {
      throw failure.translate("axisName", null, (Object) model);
    } finally {
      Reference.reachabilityFence(model);
    }
  }

  private static native String axis_name_native(int scalarKind, long model, boolean isOutput, int index, int axis);
}
