// Generated from rust/jni/src/calls by `./dev generate`. Do not edit.

package io.tensorscope.internal;

import io.tensorscope.*;
import java.io.*;
import java.lang.ref.Reference;

public final class TextCalls {
  static final long FINGERPRINT = 0xf66415e7c599fbe1L;

  private TextCalls() {}

  public static Tensor[] encode(String op, ScopeState tokenizer, String prefix, String text, String second, boolean hasSpecials, int maxLength, Overflow overflow, boolean hasOffsets) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return Results.tensors(scope, null, encode_native(0, Arguments.scope(scope), 0, Arguments.scope(tokenizer), Arguments.present(op, "prefix", prefix), Arguments.present(op, "text", text), second, hasSpecials, maxLength, Arguments.code(op, "overflow", overflow), hasOffsets));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) tokenizer);
    } finally {
      Reference.reachabilityFence(tokenizer);
    }
  }

  private static native long[] encode_native(int scalarKind, long ctx, int op, long tokenizer, String prefix, String text, String second, boolean hasSpecials, int maxLength, int overflow, boolean hasOffsets);

  public static long countTokens(String op, ScopeState tokenizer, String text) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return count_tokens_native(0, Arguments.scope(scope), 0, Arguments.scope(tokenizer), Arguments.present(op, "text", text));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) tokenizer);
    } finally {
      Reference.reachabilityFence(tokenizer);
    }
  }

  private static native long count_tokens_native(int scalarKind, long ctx, int op, long tokenizer, String text);

  public static String decode(String op, ScopeState tokenizer, int[] ids, boolean keepsSpecials) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return decode_native(0, Arguments.scope(scope), 0, Arguments.scope(tokenizer), Arguments.present(op, "ids", ids), keepsSpecials);
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) tokenizer);
    } finally {
      Reference.reachabilityFence(tokenizer);
    }
  }

  private static native String decode_native(int scalarKind, long ctx, int op, long tokenizer, int[] ids, boolean keepsSpecials);

  public static int tokenId(String op, ScopeState tokenizer, String token) {
    Library.require();
    try {
      return token_id_native(0, 0, Arguments.scope(tokenizer), Arguments.present(op, "token", token));
    } catch (NativeFailure failure) {
      throw failure.translate(op, null, (Object) tokenizer);
    } finally {
      Reference.reachabilityFence(tokenizer);
    }
  }

  private static native int token_id_native(int scalarKind, int op, long tokenizer, String token);

  public static String token(String op, ScopeState tokenizer, int id) {
    Library.require();
    try {
      return token_native(0, 0, Arguments.scope(tokenizer), id);
    } catch (NativeFailure failure) {
      throw failure.translate(op, null, (Object) tokenizer);
    } finally {
      Reference.reachabilityFence(tokenizer);
    }
  }

  private static native String token_native(int scalarKind, int op, long tokenizer, int id);

  public static int vocabularySize(ScopeState tokenizer) {
    Library.require();
    try {
      return vocabulary_size_native(0, Arguments.scope(tokenizer));
    } catch (NativeFailure failure) {
      throw failure.translate("vocabularySize", null, (Object) tokenizer);
    } finally {
      Reference.reachabilityFence(tokenizer);
    }
  }

  private static native int vocabulary_size_native(int scalarKind, long tokenizer);

  public static long paddingId(ScopeState tokenizer) {
    Library.require();
    try {
      return padding_id_native(0, Arguments.scope(tokenizer));
    } catch (NativeFailure failure) {
      throw failure.translate("paddingId", null, (Object) tokenizer);
    } finally {
      Reference.reachabilityFence(tokenizer);
    }
  }

  private static native long padding_id_native(int scalarKind, long tokenizer);
}
