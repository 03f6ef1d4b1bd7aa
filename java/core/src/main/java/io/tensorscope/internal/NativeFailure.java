package io.tensorscope.internal;

import io.tensorscope.LimitKind;
import io.tensorscope.Tensor;
import io.tensorscope.TensorClosedException;
import io.tensorscope.TensorTimeoutException;
import io.tensorscope.internal.JavaHeap.Remedy;
import io.tensorscope.io.TensorFormatException;
import io.tensorscope.linalg.TensorLinalgException;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.util.Arrays;

/** What a native method throws. Its caller, which knows the op and operands, translates it. */
final class NativeFailure extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final String kind;
  private final String subject;
  private final long[] figures;

  NativeFailure(String kind, String message, String subject, long[] figures) {
    super(message, null, false, false);
    this.kind = kind;
    this.subject = subject;
    this.figures = figures;
  }

  /** The public exception. {@code operands} are the call's tensors, tensor arrays and scopes. */
  RuntimeException translate(Object op, ScopeState scope, Object... operands) {
    String message = op + ": " + getMessage();
    return switch (kind) {
      case "argument" -> new IllegalArgumentException(message);
      case "linalg" ->
          new TensorLinalgException(
              message,
              TensorLinalgException.Reason.values()[(int) figures[0]],
              Arrays.copyOfRange(figures, 1, figures.length));
      case "index" -> new IndexOutOfBoundsException(message);
      case "readOnly" -> new UnsupportedOperationException(message);
      case "closed" -> new TensorClosedException(message);
      case "staleHandle" -> new TensorClosedException(op + ": " + describeStale(scope, operands));
      case "timeout" -> new TensorTimeoutException(message);
      case "interrupted" -> ScopeStack.interruption(op);
      case "heap" -> JavaHeap.refusal(op.toString(), "the result", 0, Remedy.FREE_HEAP);
      case "outOfMemory" ->
          Access.INSTANCE.outOfMemory(
              op.toString(),
              getMessage(),
              LimitKind.values()[(int) figures[0]],
              new long[] {figures[1], figures[2], figures[3]},
              subject != null || scope == null ? subject : scope.name());
      default -> new IllegalStateException(message);
    };
  }

  /** As {@link #translate}, for a call that reads or writes files. */
  RuntimeException translateChecked(Object op, ScopeState scope, Object... operands)
      throws IOException {
    return switch (kind) {
      case "format" -> throw new TensorFormatException(getMessage());
      case "noSuchFile" -> throw new NoSuchFileException(subject);
      case "accessDenied" -> throw new AccessDeniedException(subject);
      case "io" -> throw new FileSystemException(subject, null, getMessage());
      default -> translate(op, scope, operands);
    };
  }

  private String describeStale(ScopeState scope, Object[] operands) {
    String found = findStale(operands);
    found = found != null ? found : findStale(new Object[] {scope});
    return found != null ? found : "a tensor is closed";
  }

  private String findStale(Object[] candidates) {
    for (Object candidate : candidates) {
      String found = null;
      if (candidate instanceof Tensor[] tensors) {
        found = findStale(tensors);
      } else if (candidate instanceof ScopeState scope && scope.handle == figures[0]) {
        found = scope.describeClosed();
      } else if (candidate instanceof Tensor tensor) {
        TensorState state = Access.INSTANCE.state(tensor);
        found = state.handle == figures[0] ? state.describeClosed() : null;
      }
      if (found != null) {
        return found;
      }
    }
    return null;
  }
}
