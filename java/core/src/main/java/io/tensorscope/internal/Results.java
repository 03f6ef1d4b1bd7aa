package io.tensorscope.internal;

import io.tensorscope.DType;
import io.tensorscope.Shape;
import io.tensorscope.Tensor;

/** Turns what native methods return into objects. */
final class Results {
  // A new tensor comes as its handle, with its dtype and then a flag above it.
  private static final int HANDLE_BITS = 58;
  private static final long HANDLE = (1L << HANDLE_BITS) - 1;
  private static final long SHAPE_OF_FIRST_OPERAND = 1L << (HANDLE_BITS + 4);

  private static final DType[] DTYPES = DType.values();

  private Results() {}

  static DType dtype(int code) {
    return DTYPES[code];
  }

  static Tensor tensor(ScopeState scope, Tensor firstOperand, long result) {
    long handle = result & HANDLE;
    try {
      Shape shape =
          (result & SHAPE_OF_FIRST_OPERAND) != 0
              ? Access.INSTANCE.state(firstOperand).shape()
              : shapeOf(handle, scope);
      DType dtype = dtype((int) (result >>> HANDLE_BITS) & 15);
      return Access.INSTANCE.tensor(new TensorState(handle, dtype, shape, scope));
    } catch (VirtualMachineError heapOrStackFull) {
      LifetimeCalls.closeTensor(handle);
      throw heapOrStackFull;
    }
  }

  static Tensor[] tensors(ScopeState scope, Tensor firstOperand, long[] results) {
    try {
      Tensor[] tensors = new Tensor[results.length];
      for (int i = 0; i < results.length; i++) {
        tensors[i] = tensor(scope, firstOperand, results[i]);
      }
      return tensors;
    } catch (VirtualMachineError heapOrStackFull) {
      for (long result : results) {
        LifetimeCalls.closeTensor(result & HANDLE);
      }
      throw heapOrStackFull;
    }
  }

  private static Shape shapeOf(long handle, ScopeState scope) {
    long[] lengths = LifetimeCalls.shapeOf(handle);
    if (lengths == null) {
      // Another thread closed the scope the moment that the tensor joined it.
      throw new NativeFailure("staleHandle", "", null, new long[] {Arguments.scope(scope)});
    }
    return Access.INSTANCE.shape(lengths);
  }
}
