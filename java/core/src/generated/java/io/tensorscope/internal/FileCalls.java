// Generated from rust/jni/src/calls by `./dev generate`. Do not edit.

package io.tensorscope.internal;

import io.tensorscope.*;
import java.io.*;
import java.lang.ref.Reference;

public final class FileCalls {
  static final long FINGERPRINT = 0xd68df628972dfb80L;

  private FileCalls() {}

  public static Tensor readNpy(String op, java.nio.file.Path path, boolean map) throws IOException {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return Results.tensor(scope, null, read_npy_native(0, Arguments.scope(scope), 0, FileArguments.path(op, "path", path), map));
    } catch (NativeFailure failure) {
      throw failure.translateChecked(op, scope);
    }
  }

  private static native long read_npy_native(int scalarKind, long ctx, int op, byte[] path, boolean map);

  public static io.tensorscope.io.TensorInfo describeNpy(String op, java.nio.file.Path path) throws IOException {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return FileResults.info(describe_npy_native(0, Arguments.scope(scope), 0, FileArguments.path(op, "path", path)));
    } catch (NativeFailure failure) {
      throw failure.translateChecked(op, scope);
    }
  }

  private static native long[] describe_npy_native(int scalarKind, long ctx, int op, byte[] path);

  public static void writeNpy(String op, java.nio.file.Path path, Tensor tensor) throws IOException {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      write_npy_native(0, Arguments.scope(scope), 0, FileArguments.path(op, "path", path), Arguments.tensor(op, "tensor", tensor));
    } catch (NativeFailure failure) {
      throw failure.translateChecked(op, scope, (Object) tensor);
    } finally {
      Reference.reachabilityFence(tensor);
    }
  }

  private static native void write_npy_native(int scalarKind, long ctx, int op, byte[] path, long tensor);

  public static Tensor createNpy(String op, java.nio.file.Path path, DType dtype, long[] shape) throws IOException {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return Results.tensor(scope, null, create_npy_native(0, Arguments.scope(scope), 0, FileArguments.path(op, "path", path), Arguments.code(op, "dtype", dtype), Arguments.present(op, "shape", shape)));
    } catch (NativeFailure failure) {
      throw failure.translateChecked(op, scope);
    }
  }

  private static native long create_npy_native(int scalarKind, long ctx, int op, byte[] path, int dtype, long[] shape);

  public static java.util.Map<String, Tensor> readNpz(String op, java.nio.file.Path path, boolean map, String only) throws IOException {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return FileResults.tensors(scope, null, read_npz_native(0, Arguments.scope(scope), 0, FileArguments.path(op, "path", path), map, only));
    } catch (NativeFailure failure) {
      throw failure.translateChecked(op, scope);
    }
  }

  private static native Object[] read_npz_native(int scalarKind, long ctx, int op, byte[] path, boolean map, String only);

  public static java.util.Map<String, io.tensorscope.io.TensorInfo> listNpz(String op, java.nio.file.Path path) throws IOException {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return FileResults.infos(list_npz_native(0, Arguments.scope(scope), 0, FileArguments.path(op, "path", path)));
    } catch (NativeFailure failure) {
      throw failure.translateChecked(op, scope);
    }
  }

  private static native Object[] list_npz_native(int scalarKind, long ctx, int op, byte[] path);

  public static java.util.List<String> npzNames(String op, java.nio.file.Path path) throws IOException {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return FileResults.names(npz_names_native(0, Arguments.scope(scope), 0, FileArguments.path(op, "path", path)));
    } catch (NativeFailure failure) {
      throw failure.translateChecked(op, scope);
    }
  }

  private static native byte[] npz_names_native(int scalarKind, long ctx, int op, byte[] path);

  public static void writeNpz(String op, java.nio.file.Path path, java.util.List<String> names, Tensor[] tensors, boolean compress) throws IOException {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      write_npz_native(0, Arguments.scope(scope), 0, FileArguments.path(op, "path", path), FileArguments.texts(op, "names", names), Arguments.tensors(op, "tensors", tensors), compress);
    } catch (NativeFailure failure) {
      throw failure.translateChecked(op, scope, (Object) tensors);
    } finally {
      Reference.reachabilityFence(tensors);
    }
  }

  private static native void write_npz_native(int scalarKind, long ctx, int op, byte[] path, byte[] names, long[] tensors, boolean compress);

  public static java.util.Map<String, Tensor> readSafeTensors(String op, java.nio.file.Path path, boolean map, String only) throws IOException {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return FileResults.tensors(scope, null, read_safe_tensors_native(0, Arguments.scope(scope), 0, FileArguments.path(op, "path", path), map, only));
    } catch (NativeFailure failure) {
      throw failure.translateChecked(op, scope);
    }
  }

  private static native Object[] read_safe_tensors_native(int scalarKind, long ctx, int op, byte[] path, boolean map, String only);

  public static java.util.Map<String, io.tensorscope.io.TensorInfo> listSafeTensors(String op, java.nio.file.Path path) throws IOException {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return FileResults.infos(list_safe_tensors_native(0, Arguments.scope(scope), 0, FileArguments.path(op, "path", path)));
    } catch (NativeFailure failure) {
      throw failure.translateChecked(op, scope);
    }
  }

  private static native Object[] list_safe_tensors_native(int scalarKind, long ctx, int op, byte[] path);

  public static java.util.List<String> safeTensorsNames(String op, java.nio.file.Path path) throws IOException {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return FileResults.names(safe_tensors_names_native(0, Arguments.scope(scope), 0, FileArguments.path(op, "path", path)));
    } catch (NativeFailure failure) {
      throw failure.translateChecked(op, scope);
    }
  }

  private static native byte[] safe_tensors_names_native(int scalarKind, long ctx, int op, byte[] path);

  public static java.util.Map<String, String> safeTensorsMetadata(String op, java.nio.file.Path path) throws IOException {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return FileResults.pairs(safe_tensors_metadata_native(0, Arguments.scope(scope), 0, FileArguments.path(op, "path", path)));
    } catch (NativeFailure failure) {
      throw failure.translateChecked(op, scope);
    }
  }

  private static native byte[] safe_tensors_metadata_native(int scalarKind, long ctx, int op, byte[] path);

  public static void writeSafeTensors(String op, java.nio.file.Path path, java.util.List<String> names, Tensor[] tensors, java.util.List<String> metadata) throws IOException {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      write_safe_tensors_native(0, Arguments.scope(scope), 0, FileArguments.path(op, "path", path), FileArguments.texts(op, "names", names), Arguments.tensors(op, "tensors", tensors), FileArguments.texts(op, "metadata", metadata));
    } catch (NativeFailure failure) {
      throw failure.translateChecked(op, scope, (Object) tensors);
    } finally {
      Reference.reachabilityFence(tensors);
    }
  }

  private static native void write_safe_tensors_native(int scalarKind, long ctx, int op, byte[] path, byte[] names, long[] tensors, byte[] metadata);
}
