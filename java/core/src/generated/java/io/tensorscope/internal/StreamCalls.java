// Generated from rust/jni/src/calls by `./dev generate`. Do not edit.

package io.tensorscope.internal;

import io.tensorscope.*;
import java.io.*;
import java.lang.ref.Reference;

public final class StreamCalls {
  static final long FINGERPRINT = 0xfdb287ffcef3afd4L;

  private StreamCalls() {}

  public static void startReading(String op, ScopeState payer, ScopeState holder, StreamFormat format, String name) throws IOException {
    Library.require();
    try {
      start_reading_native(0, 0, Arguments.scope(payer), Arguments.scope(holder), Arguments.code(op, "format", format), Arguments.present(op, "name", name));
    } catch (NativeFailure failure) {
      throw failure.translateChecked(op, null, (Object) payer, (Object) holder);
    } finally {
      Reference.reachabilityFence(payer);
      Reference.reachabilityFence(holder);
    }
  }

  private static native void start_reading_native(int scalarKind, int op, long payer, long holder, int format, String name);

  public static void startReadingModel(String op, ScopeState payer, ScopeState holder, String name, boolean hasFolder, boolean freezesInitializers) throws IOException {
    Library.require();
    try {
      start_reading_model_native(0, 0, Arguments.scope(payer), Arguments.scope(holder), Arguments.present(op, "name", name), hasFolder, freezesInitializers);
    } catch (NativeFailure failure) {
      throw failure.translateChecked(op, null, (Object) payer, (Object) holder);
    } finally {
      Reference.reachabilityFence(payer);
      Reference.reachabilityFence(holder);
    }
  }

  private static native void start_reading_model_native(int scalarKind, int op, long payer, long holder, String name, boolean hasFolder, boolean freezesInitializers);

  public static void startReadingTokenizer(String op, ScopeState payer, ScopeState holder, String name, long length, boolean lowersCase) throws IOException {
    Library.require();
    try {
      start_reading_tokenizer_native(0, 0, Arguments.scope(payer), Arguments.scope(holder), Arguments.present(op, "name", name), length, lowersCase);
    } catch (NativeFailure failure) {
      throw failure.translateChecked(op, null, (Object) payer, (Object) holder);
    } finally {
      Reference.reachabilityFence(payer);
      Reference.reachabilityFence(holder);
    }
  }

  private static native void start_reading_tokenizer_native(int scalarKind, int op, long payer, long holder, String name, long length, boolean lowersCase);

  public static String nextFile(String op, ScopeState reading) throws IOException {
    Library.require();
    try {
      return next_file_native(0, 0, Arguments.scope(reading));
    } catch (NativeFailure failure) {
      throw failure.translateChecked(op, null, (Object) reading);
    } finally {
      Reference.reachabilityFence(reading);
    }
  }

  private static native String next_file_native(int scalarKind, int op, long reading);

  public static int feed(String op, ScopeState reading, Object bytes, int count) throws IOException {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return feed_native(0, Arguments.scope(scope), 0, Arguments.scope(reading), Arguments.present(op, "bytes", bytes), count);
    } catch (NativeFailure failure) {
      throw failure.translateChecked(op, scope, (Object) reading);
    } finally {
      Reference.reachabilityFence(reading);
    }
  }

  private static native int feed_native(int scalarKind, long ctx, int op, long reading, Object bytes, int count);

  public static Tensor takeTensor(String op, ScopeState reading) throws IOException {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return Results.tensor(scope, null, take_tensor_native(0, Arguments.scope(scope), 0, Arguments.scope(reading)));
    } catch (NativeFailure failure) {
      throw failure.translateChecked(op, scope, (Object) reading);
    } finally {
      Reference.reachabilityFence(reading);
    }
  }

  private static native long take_tensor_native(int scalarKind, long ctx, int op, long reading);

  public static java.util.Map<String, Tensor> takeTensors(String op, ScopeState reading) throws IOException {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return FileResults.tensors(scope, null, take_tensors_native(0, Arguments.scope(scope), 0, Arguments.scope(reading)));
    } catch (NativeFailure failure) {
      throw failure.translateChecked(op, scope, (Object) reading);
    } finally {
      Reference.reachabilityFence(reading);
    }
  }

  private static native Object[] take_tensors_native(int scalarKind, long ctx, int op, long reading);

  public static void takeModel(String op, ScopeState reading) throws IOException {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      take_model_native(0, Arguments.scope(scope), 0, Arguments.scope(reading));
    } catch (NativeFailure failure) {
      throw failure.translateChecked(op, scope, (Object) reading);
    } finally {
      Reference.reachabilityFence(reading);
    }
  }

  private static native void take_model_native(int scalarKind, long ctx, int op, long reading);

  public static void takeTokenizer(String op, ScopeState reading) throws IOException {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      take_tokenizer_native(0, Arguments.scope(scope), 0, Arguments.scope(reading));
    } catch (NativeFailure failure) {
      throw failure.translateChecked(op, scope, (Object) reading);
    } finally {
      Reference.reachabilityFence(reading);
    }
  }

  private static native void take_tokenizer_native(int scalarKind, long ctx, int op, long reading);
}
