// Generated from rust/jni/src/calls by `./dev generate`. Do not edit.

package io.tensorscope.internal;

import io.tensorscope.*;
import java.io.*;
import java.lang.ref.Reference;

public final class NnCalls {
  static final long FINGERPRINT = 0xdb718824f3b8f638L;

  private NnCalls() {}

  public static Tensor linear(Tensor x, Tensor weight, Tensor bias) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("linear");
    try {
      return Results.tensor(scope, x, linear_native(0, Arguments.scope(scope), Arguments.tensor("linear", "x", x), Arguments.tensor("linear", "weight", weight), Arguments.tensorOrNull(bias)));
    } catch (NativeFailure failure) {
      throw failure.translate("linear", scope, (Object) x, (Object) weight, (Object) bias);
    } finally {
      Reference.reachabilityFence(x);
      Reference.reachabilityFence(weight);
      Reference.reachabilityFence(bias);
    }
  }

  private static native long linear_native(int scalarKind, long ctx, long x, long weight, long bias);

  public static Tensor embedding(Tensor indices, Tensor weight) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("embedding");
    try {
      return Results.tensor(scope, indices, embedding_native(0, Arguments.scope(scope), Arguments.tensor("embedding", "indices", indices), Arguments.tensor("embedding", "weight", weight)));
    } catch (NativeFailure failure) {
      throw failure.translate("embedding", scope, (Object) indices, (Object) weight);
    } finally {
      Reference.reachabilityFence(indices);
      Reference.reachabilityFence(weight);
    }
  }

  private static native long embedding_native(int scalarKind, long ctx, long indices, long weight);

  public static Tensor attention(Tensor query, Tensor key, Tensor value, Tensor mask, double scale, Causality causality, boolean grouped) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("attention");
    try {
      return Results.tensor(scope, query, attention_native(0, Arguments.scope(scope), Arguments.tensor("attention", "query", query), Arguments.tensor("attention", "key", key), Arguments.tensor("attention", "value", value), Arguments.tensorOrNull(mask), scale, Arguments.code("attention", "causality", causality), grouped));
    } catch (NativeFailure failure) {
      throw failure.translate("attention", scope, (Object) query, (Object) key, (Object) value, (Object) mask);
    } finally {
      Reference.reachabilityFence(query);
      Reference.reachabilityFence(key);
      Reference.reachabilityFence(value);
      Reference.reachabilityFence(mask);
    }
  }

  private static native long attention_native(int scalarKind, long ctx, long query, long key, long value, long mask, double scale, int causality, boolean grouped);

  public static Tensor softmax(Tensor x, int axis) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("softmax");
    try {
      return Results.tensor(scope, x, softmax_native(0, Arguments.scope(scope), Arguments.tensor("softmax", "x", x), axis));
    } catch (NativeFailure failure) {
      throw failure.translate("softmax", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long softmax_native(int scalarKind, long ctx, long x, int axis);

  public static Tensor logSoftmax(Tensor x, int axis) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("logSoftmax");
    try {
      return Results.tensor(scope, x, log_softmax_native(0, Arguments.scope(scope), Arguments.tensor("logSoftmax", "x", x), axis));
    } catch (NativeFailure failure) {
      throw failure.translate("logSoftmax", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long log_softmax_native(int scalarKind, long ctx, long x, int axis);

  public static Tensor layerNorm(Tensor x, Tensor weight, Tensor bias, double epsilon) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("layerNorm");
    try {
      return Results.tensor(scope, x, layer_norm_native(0, Arguments.scope(scope), Arguments.tensor("layerNorm", "x", x), Arguments.tensorOrNull(weight), Arguments.tensorOrNull(bias), epsilon));
    } catch (NativeFailure failure) {
      throw failure.translate("layerNorm", scope, (Object) x, (Object) weight, (Object) bias);
    } finally {
      Reference.reachabilityFence(x);
      Reference.reachabilityFence(weight);
      Reference.reachabilityFence(bias);
    }
  }

  private static native long layer_norm_native(int scalarKind, long ctx, long x, long weight, long bias, double epsilon);

  public static Tensor rmsNorm(Tensor x, Tensor weight, double epsilon) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("rmsNorm");
    try {
      return Results.tensor(scope, x, rms_norm_native(0, Arguments.scope(scope), Arguments.tensor("rmsNorm", "x", x), Arguments.tensorOrNull(weight), epsilon));
    } catch (NativeFailure failure) {
      throw failure.translate("rmsNorm", scope, (Object) x, (Object) weight);
    } finally {
      Reference.reachabilityFence(x);
      Reference.reachabilityFence(weight);
    }
  }

  private static native long rms_norm_native(int scalarKind, long ctx, long x, long weight, double epsilon);

  public static Tensor groupNorm(Tensor x, int groups, Tensor weight, Tensor bias, double epsilon) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("groupNorm");
    try {
      return Results.tensor(scope, x, group_norm_native(0, Arguments.scope(scope), Arguments.tensor("groupNorm", "x", x), groups, Arguments.tensorOrNull(weight), Arguments.tensorOrNull(bias), epsilon));
    } catch (NativeFailure failure) {
      throw failure.translate("groupNorm", scope, (Object) x, (Object) weight, (Object) bias);
    } finally {
      Reference.reachabilityFence(x);
      Reference.reachabilityFence(weight);
      Reference.reachabilityFence(bias);
    }
  }

  private static native long group_norm_native(int scalarKind, long ctx, long x, int groups, long weight, long bias, double epsilon);

  public static Tensor instanceNorm(Tensor x, Tensor weight, Tensor bias, double epsilon) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("instanceNorm");
    try {
      return Results.tensor(scope, x, instance_norm_native(0, Arguments.scope(scope), Arguments.tensor("instanceNorm", "x", x), Arguments.tensorOrNull(weight), Arguments.tensorOrNull(bias), epsilon));
    } catch (NativeFailure failure) {
      throw failure.translate("instanceNorm", scope, (Object) x, (Object) weight, (Object) bias);
    } finally {
      Reference.reachabilityFence(x);
      Reference.reachabilityFence(weight);
      Reference.reachabilityFence(bias);
    }
  }

  private static native long instance_norm_native(int scalarKind, long ctx, long x, long weight, long bias, double epsilon);

  public static Tensor relu(Tensor x) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("relu");
    try {
      return Results.tensor(scope, x, relu_native(0, Arguments.scope(scope), Arguments.tensor("relu", "x", x)));
    } catch (NativeFailure failure) {
      throw failure.translate("relu", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long relu_native(int scalarKind, long ctx, long x);

  public static Tensor leakyRelu(Tensor x, double slope) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("leakyRelu");
    try {
      return Results.tensor(scope, x, leaky_relu_native(0, Arguments.scope(scope), Arguments.tensor("leakyRelu", "x", x), slope));
    } catch (NativeFailure failure) {
      throw failure.translate("leakyRelu", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long leaky_relu_native(int scalarKind, long ctx, long x, double slope);

  public static Tensor elu(Tensor x, double alpha) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("elu");
    try {
      return Results.tensor(scope, x, elu_native(0, Arguments.scope(scope), Arguments.tensor("elu", "x", x), alpha));
    } catch (NativeFailure failure) {
      throw failure.translate("elu", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long elu_native(int scalarKind, long ctx, long x, double alpha);

  public static Tensor gelu(Tensor x) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("gelu");
    try {
      return Results.tensor(scope, x, gelu_native(0, Arguments.scope(scope), Arguments.tensor("gelu", "x", x)));
    } catch (NativeFailure failure) {
      throw failure.translate("gelu", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long gelu_native(int scalarKind, long ctx, long x);

  public static Tensor geluTanh(Tensor x) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("geluTanh");
    try {
      return Results.tensor(scope, x, gelu_tanh_native(0, Arguments.scope(scope), Arguments.tensor("geluTanh", "x", x)));
    } catch (NativeFailure failure) {
      throw failure.translate("geluTanh", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long gelu_tanh_native(int scalarKind, long ctx, long x);

  public static Tensor silu(Tensor x) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("silu");
    try {
      return Results.tensor(scope, x, silu_native(0, Arguments.scope(scope), Arguments.tensor("silu", "x", x)));
    } catch (NativeFailure failure) {
      throw failure.translate("silu", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long silu_native(int scalarKind, long ctx, long x);

  public static Tensor sigmoid(Tensor x) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("sigmoid");
    try {
      return Results.tensor(scope, x, sigmoid_native(0, Arguments.scope(scope), Arguments.tensor("sigmoid", "x", x)));
    } catch (NativeFailure failure) {
      throw failure.translate("sigmoid", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long sigmoid_native(int scalarKind, long ctx, long x);

  public static Tensor hardSigmoid(Tensor x) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("hardSigmoid");
    try {
      return Results.tensor(scope, x, hard_sigmoid_native(0, Arguments.scope(scope), Arguments.tensor("hardSigmoid", "x", x)));
    } catch (NativeFailure failure) {
      throw failure.translate("hardSigmoid", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long hard_sigmoid_native(int scalarKind, long ctx, long x);

  public static Tensor hardSwish(Tensor x) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("hardSwish");
    try {
      return Results.tensor(scope, x, hard_swish_native(0, Arguments.scope(scope), Arguments.tensor("hardSwish", "x", x)));
    } catch (NativeFailure failure) {
      throw failure.translate("hardSwish", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long hard_swish_native(int scalarKind, long ctx, long x);

  public static Tensor softplus(Tensor x) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("softplus");
    try {
      return Results.tensor(scope, x, softplus_native(0, Arguments.scope(scope), Arguments.tensor("softplus", "x", x)));
    } catch (NativeFailure failure) {
      throw failure.translate("softplus", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long softplus_native(int scalarKind, long ctx, long x);
}
