package io.tensorscope.spark;

import io.tensorscope.TensorScope;
import java.util.Objects;

/** A value that an executor's tasks share, and the scope that owns its tensors. */
final class SharedValue {
  private final String name;
  private TensorScope owner;
  private Object value;

  SharedValue(String name) {
    this.name = name;
  }

  @SuppressWarnings("unchecked") // Whoever chooses the name knows the type.
  synchronized <T, E extends Exception> T get(TensorScope.Task<T, E> loader) throws E {
    if (value == null) {
      owner = TensorScope.create(name);
      try {
        value =
            Objects.requireNonNull(
                owner.callInside(loader), "perExecutor: the loader of \"" + name + "\" gave null");
      } finally {
        if (value == null) {
          owner.close();
        }
      }
    }
    return (T) value;
  }

  /** Frees the tensors. A model frees its own weights once it is unreachable. */
  synchronized void close() {
    if (owner != null) {
      owner.close();
    }
    value = null;
  }
}
