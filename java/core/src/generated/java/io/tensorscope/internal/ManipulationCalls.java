// Generated from rust/jni/src/calls by `./dev generate`. Do not edit.

package io.tensorscope.internal;

import io.tensorscope.*;
import java.io.*;
import java.lang.ref.Reference;

public final class ManipulationCalls {
  static final long FINGERPRINT = 0xbe3c4f3dda40c014L;

  private ManipulationCalls() {}

  public static Tensor reshape(Tensor x, long[] shape) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("reshape");
    try {
      return Results.tensor(scope, x, reshape_native(0, Arguments.scope(scope), Arguments.tensor("reshape", "x", x), Arguments.present("reshape", "shape", shape)));
    } catch (NativeFailure failure) {
      throw failure.translate("reshape", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long reshape_native(int scalarKind, long ctx, long x, long[] shape);

  public static Tensor transpose(Tensor x) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("transpose");
    try {
      return Results.tensor(scope, x, transpose_native(0, Arguments.scope(scope), Arguments.tensor("transpose", "x", x)));
    } catch (NativeFailure failure) {
      throw failure.translate("transpose", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long transpose_native(int scalarKind, long ctx, long x);

  public static Tensor permuteDims(Tensor x, int[] axes) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("permuteDims");
    try {
      return Results.tensor(scope, x, permute_dims_native(0, Arguments.scope(scope), Arguments.tensor("permuteDims", "x", x), Arguments.present("permuteDims", "axes", axes)));
    } catch (NativeFailure failure) {
      throw failure.translate("permuteDims", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long permute_dims_native(int scalarKind, long ctx, long x, int[] axes);

  public static Tensor moveaxis(Tensor x, int[] source, int[] destination) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("moveaxis");
    try {
      return Results.tensor(scope, x, moveaxis_native(0, Arguments.scope(scope), Arguments.tensor("moveaxis", "x", x), Arguments.present("moveaxis", "source", source), Arguments.present("moveaxis", "destination", destination)));
    } catch (NativeFailure failure) {
      throw failure.translate("moveaxis", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long moveaxis_native(int scalarKind, long ctx, long x, int[] source, int[] destination);

  public static Tensor expandDims(Tensor x, int[] axes) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("expandDims");
    try {
      return Results.tensor(scope, x, expand_dims_native(0, Arguments.scope(scope), Arguments.tensor("expandDims", "x", x), Arguments.present("expandDims", "axes", axes)));
    } catch (NativeFailure failure) {
      throw failure.translate("expandDims", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long expand_dims_native(int scalarKind, long ctx, long x, int[] axes);

  public static Tensor squeeze(Tensor x, int[] axes) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("squeeze");
    try {
      return Results.tensor(scope, x, squeeze_native(0, Arguments.scope(scope), Arguments.tensor("squeeze", "x", x), Arguments.present("squeeze", "axes", axes)));
    } catch (NativeFailure failure) {
      throw failure.translate("squeeze", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long squeeze_native(int scalarKind, long ctx, long x, int[] axes);

  public static Tensor flip(Tensor x, int[] axes) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("flip");
    try {
      return Results.tensor(scope, x, flip_native(0, Arguments.scope(scope), Arguments.tensor("flip", "x", x), Arguments.present("flip", "axes", axes)));
    } catch (NativeFailure failure) {
      throw failure.translate("flip", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long flip_native(int scalarKind, long ctx, long x, int[] axes);

  public static Tensor broadcastTo(Tensor x, long[] shape) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("broadcastTo");
    try {
      return Results.tensor(scope, x, broadcast_to_native(0, Arguments.scope(scope), Arguments.tensor("broadcastTo", "x", x), Arguments.present("broadcastTo", "shape", shape)));
    } catch (NativeFailure failure) {
      throw failure.translate("broadcastTo", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long broadcast_to_native(int scalarKind, long ctx, long x, long[] shape);

  public static Tensor[] broadcastArrays(Tensor[] tensors) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("broadcastArrays");
    try {
      return Results.tensors(scope, null, broadcast_arrays_native(0, Arguments.scope(scope), Arguments.tensors("broadcastArrays", "tensors", tensors)));
    } catch (NativeFailure failure) {
      throw failure.translate("broadcastArrays", scope, (Object) tensors);
    } finally {
      Reference.reachabilityFence(tensors);
    }
  }

  private static native long[] broadcast_arrays_native(int scalarKind, long ctx, long[] tensors);

  public static Tensor concat(Tensor[] tensors, int axis) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("concat");
    try {
      return Results.tensor(scope, null, concat_native(0, Arguments.scope(scope), Arguments.tensors("concat", "tensors", tensors), axis));
    } catch (NativeFailure failure) {
      throw failure.translate("concat", scope, (Object) tensors);
    } finally {
      Reference.reachabilityFence(tensors);
    }
  }

  private static native long concat_native(int scalarKind, long ctx, long[] tensors, int axis);

  public static Tensor stack(Tensor[] tensors, int axis) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("stack");
    try {
      return Results.tensor(scope, null, stack_native(0, Arguments.scope(scope), Arguments.tensors("stack", "tensors", tensors), axis));
    } catch (NativeFailure failure) {
      throw failure.translate("stack", scope, (Object) tensors);
    } finally {
      Reference.reachabilityFence(tensors);
    }
  }

  private static native long stack_native(int scalarKind, long ctx, long[] tensors, int axis);

  public static Tensor[] unstack(Tensor x, int axis) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("unstack");
    try {
      return Results.tensors(scope, x, unstack_native(0, Arguments.scope(scope), Arguments.tensor("unstack", "x", x), axis));
    } catch (NativeFailure failure) {
      throw failure.translate("unstack", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long[] unstack_native(int scalarKind, long ctx, long x, int axis);

  public static Tensor[] split(Tensor x, int sections, int axis) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("split");
    try {
      return Results.tensors(scope, x, split_native(0, Arguments.scope(scope), Arguments.tensor("split", "x", x), sections, axis));
    } catch (NativeFailure failure) {
      throw failure.translate("split", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long[] split_native(int scalarKind, long ctx, long x, int sections, int axis);

  public static Tensor[] splitAt(String op, Tensor x, long[] positions, int axis) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return Results.tensors(scope, x, split_at_native(0, Arguments.scope(scope), 0, Arguments.tensor(op, "x", x), Arguments.present(op, "positions", positions), axis));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long[] split_at_native(int scalarKind, long ctx, int op, long x, long[] positions, int axis);

  public static Tensor tile(Tensor x, long[] repetitions) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("tile");
    try {
      return Results.tensor(scope, x, tile_native(0, Arguments.scope(scope), Arguments.tensor("tile", "x", x), Arguments.present("tile", "repetitions", repetitions)));
    } catch (NativeFailure failure) {
      throw failure.translate("tile", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long tile_native(int scalarKind, long ctx, long x, long[] repetitions);

  public static Tensor repeat(Tensor x, long count, int axis, boolean flatten) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("repeat");
    try {
      return Results.tensor(scope, x, repeat_native(0, Arguments.scope(scope), Arguments.tensor("repeat", "x", x), count, axis, flatten));
    } catch (NativeFailure failure) {
      throw failure.translate("repeat", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long repeat_native(int scalarKind, long ctx, long x, long count, int axis, boolean flatten);

  public static Tensor repeatEach(String op, Tensor x, Tensor counts, int axis, boolean flatten) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return Results.tensor(scope, x, repeat_each_native(0, Arguments.scope(scope), 0, Arguments.tensor(op, "x", x), Arguments.tensor(op, "counts", counts), axis, flatten));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) x, (Object) counts);
    } finally {
      Reference.reachabilityFence(x);
      Reference.reachabilityFence(counts);
    }
  }

  private static native long repeat_each_native(int scalarKind, long ctx, int op, long x, long counts, int axis, boolean flatten);

  public static Tensor roll(Tensor x, long[] shifts, int[] axes) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("roll");
    try {
      return Results.tensor(scope, x, roll_native(0, Arguments.scope(scope), Arguments.tensor("roll", "x", x), Arguments.present("roll", "shifts", shifts), Arguments.present("roll", "axes", axes)));
    } catch (NativeFailure failure) {
      throw failure.translate("roll", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long roll_native(int scalarKind, long ctx, long x, long[] shifts, int[] axes);

  public static Tensor pad(Tensor x, long[] before, long[] after, long value) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("pad");
    try {
      return Results.tensor(scope, x, pad_native(0, Arguments.scope(scope), Arguments.tensor("pad", "x", x), Arguments.present("pad", "before", before), Arguments.present("pad", "after", after), Arguments.bits(value)));
    } catch (NativeFailure failure) {
      throw failure.translate("pad", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  public static Tensor pad(Tensor x, long[] before, long[] after, double value) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("pad");
    try {
      return Results.tensor(scope, x, pad_native(1, Arguments.scope(scope), Arguments.tensor("pad", "x", x), Arguments.present("pad", "before", before), Arguments.present("pad", "after", after), Arguments.bits(value)));
    } catch (NativeFailure failure) {
      throw failure.translate("pad", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  public static Tensor pad(Tensor x, long[] before, long[] after, boolean value) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp("pad");
    try {
      return Results.tensor(scope, x, pad_native(2, Arguments.scope(scope), Arguments.tensor("pad", "x", x), Arguments.present("pad", "before", before), Arguments.present("pad", "after", after), Arguments.bits(value)));
    } catch (NativeFailure failure) {
      throw failure.translate("pad", scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long pad_native(int scalarKind, long ctx, long x, long[] before, long[] after, long value);

  public static Tensor padFromEdges(String op, Tensor x, long[] before, long[] after, int mode) {
    Library.require();
    ScopeState scope = ScopeStack.beginOp(op);
    try {
      return Results.tensor(scope, x, pad_from_edges_native(0, Arguments.scope(scope), 0, Arguments.tensor(op, "x", x), Arguments.present(op, "before", before), Arguments.present(op, "after", after), mode));
    } catch (NativeFailure failure) {
      throw failure.translate(op, scope, (Object) x);
    } finally {
      Reference.reachabilityFence(x);
    }
  }

  private static native long pad_from_edges_native(int scalarKind, long ctx, int op, long x, long[] before, long[] after, int mode);
}
