// Generated from rust/jni/src/calls by `./dev generate`. Do not edit.

package io.tensorscope.internal;

import io.tensorscope.*;
import java.io.*;
import java.lang.ref.Reference;

public final class ModelCalls {
  static final long FINGERPRINT = 0x2e6d90be4b4cacedL;

  private ModelCalls() {}

  public static ModelResults runModel(String op, ScopeState model, long[] outline, Tensor[] tensors, java.util.List<String> strings) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return ModelResults.of(scope, null, run_model_native(0, Arguments.scope(scope), 0, Arguments.scope(model), Arguments.present(op, "outline", outline), Arguments.tensors(op, "tensors", tensors), FileArguments.texts(op, "strings", strings)));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) model, (Object) tensors);
    } finally {
      Reference.reachabilityFence(model);
      Reference.reachabilityFence(tensors);
    }
  }

  private static native Object[] run_model_native(int scalarKind, long ctx, int op, long model, long[] outline, long[] tensors, byte[] strings);

  public static long requiredBytes(String op, ScopeState model, long[] outline, Tensor[] tensors) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return required_bytes_native(0, Arguments.scope(scope), 0, Arguments.scope(model), Arguments.present(op, "outline", outline), Arguments.tensors(op, "tensors", tensors));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) model, (Object) tensors);
    } finally {
      Reference.reachabilityFence(model);
      Reference.reachabilityFence(tensors);
    }
  }

  private static native long required_bytes_native(int scalarKind, long ctx, int op, long model, long[] outline, long[] tensors);

  public static java.util.Map<String, String> metadata(String op, ScopeState model) {
    Library.require();
    try {
      return ModelResults.metadata(metadata_native(0, 0, Arguments.scope(model)));
    } catch (NativeFailure failure) {
      throw failure.translate(op, null, (Object) model);
    } finally {
      Reference.reachabilityFence(model);
    }
  }

  private static native byte[] metadata_native(int scalarKind, int op, long model);

  public static int portCount(ScopeState model, PortList list) {
    Library.require();
    try {
      return port_count_native(0, Arguments.scope(model), Arguments.code("portCount", "list", list));
    } catch (NativeFailure failure) {
      throw failure.translate("portCount", null, (Object) model);
    } finally {
      Reference.reachabilityFence(model);
    }
  }

  private static native int port_count_native(int scalarKind, long model, int list);

  public static String portName(ScopeState model, PortList list, int index) {
    Library.require();
    try {
      return port_name_native(0, Arguments.scope(model), Arguments.code("portName", "list", list), index);
    } catch (NativeFailure failure) {
      throw failure.translate("portName", null, (Object) model);
    } finally {
      Reference.reachabilityFence(model);
    }
  }

  private static native String port_name_native(int scalarKind, long model, int list, int index);

  public static int portKind(ScopeState model, PortList list, int index) {
    Library.require();
    try {
      return port_kind_native(0, Arguments.scope(model), Arguments.code("portKind", "list", list), index);
    } catch (NativeFailure failure) {
      throw failure.translate("portKind", null, (Object) model);
    } finally {
      Reference.reachabilityFence(model);
    }
  }

  private static native int port_kind_native(int scalarKind, long model, int list, int index);

  public static boolean portIsOptional(ScopeState model, PortList list, int index) {
    Library.require();
    try {
      return port_is_optional_native(0, Arguments.scope(model), Arguments.code("portIsOptional", "list", list), index);
    } catch (NativeFailure failure) {
      throw failure.translate("portIsOptional", null, (Object) model);
    } finally {
      Reference.reachabilityFence(model);
    }
  }

  private static native boolean port_is_optional_native(int scalarKind, long model, int list, int index);

  public static String portType(ScopeState model, PortList list, int index) {
    Library.require();
    try {
      return port_type_native(0, Arguments.scope(model), Arguments.code("portType", "list", list), index);
    } catch (NativeFailure failure) {
      throw failure.translate("portType", null, (Object) model);
    } finally {
      Reference.reachabilityFence(model);
    }
  }

  private static native String port_type_native(int scalarKind, long model, int list, int index);

  public static int portDtype(ScopeState model, PortList list, int index) {
    Library.require();
    try {
      return port_dtype_native(0, Arguments.scope(model), Arguments.code("portDtype", "list", list), index);
    } catch (NativeFailure failure) {
      throw failure.translate("portDtype", null, (Object) model);
    } finally {
      Reference.reachabilityFence(model);
    }
  }

  private static native int port_dtype_native(int scalarKind, long model, int list, int index);

  public static long[] portLengths(ScopeState model, PortList list, int index) {
    Library.require();
    try {
      return port_lengths_native(0, Arguments.scope(model), Arguments.code("portLengths", "list", list), index);
    } catch (NativeFailure failure) {
      throw failure.translate("portLengths", null, (Object) model);
    } finally {
      Reference.reachabilityFence(model);
    }
  }

  private static native long[] port_lengths_native(int scalarKind, long model, int list, int index);

  public static String axisName(ScopeState model, PortList list, int index, int axis) {
    Library.require();
    try {
      return axis_name_native(0, Arguments.scope(model), Arguments.code("axisName", "list", list), index, axis);
    } catch (NativeFailure failure) {
      throw failure.translate("axisName", null, (Object) model);
    } finally {
      Reference.reachabilityFence(model);
    }
  }

  private static native String axis_name_native(int scalarKind, long model, int list, int index, int axis);
}
