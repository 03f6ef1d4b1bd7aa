package io.tensorscope.spark;

import io.tensorscope.TensorInterruptedException;
import io.tensorscope.TensorScope;
import io.tensorscope.onnx.OnnxModel;
import io.tensorscope.text.Embedder;
import io.tensorscope.text.Reranker;
import io.tensorscope.text.Tokenizer;
import java.util.Objects;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/** A value that an executor's tasks share, and the scope that owns its tensors. */
final class SharedValue {
  private final String name;
  private final Lock loading = new ReentrantLock();
  private volatile TensorScope owner;
  private volatile Object value;

  SharedValue(String name) {
    this.name = name;
  }

  @SuppressWarnings("unchecked") // Whoever chooses the name knows the type.
  <T, E extends Exception> T get(TensorScope.Task<T, E> loader) throws E {
    try {
      // A task that waits for another's loader must still be killable.
      loading.lockInterruptibly();
    } catch (InterruptedException killed) {
      Thread.currentThread().interrupt();
      throw new TensorInterruptedException(
          "perExecutor: interrupted before \"" + name + "\" was ready");
    }
    try {
      if (value == null) {
        load(loader);
      }
      return (T) value;
    } finally {
      loading.unlock();
    }
  }

  private <E extends Exception> void load(TensorScope.Task<?, E> loader) throws E {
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

  /**
   * Frees the loader's tensors, and a model or a tokenizer, whose tables are in no scope of ours.
   */
  void close() {
    if (owner != null) {
      owner.close();
    }
    if (value instanceof OnnxModel model) {
      model.close();
    } else if (value instanceof Embedder embedder) {
      embedder.close();
    } else if (value instanceof Reranker reranker) {
      reranker.close();
    } else if (value instanceof Tokenizer tokenizer) {
      tokenizer.close();
    }
  }
}
