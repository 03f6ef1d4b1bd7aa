package io.tensorscope.spark;

import io.tensorscope.TensorScope;
import java.util.HashMap;
import java.util.Map;
import java.util.WeakHashMap;

/**
 * An executor's shared values, by the class loader of the code that asks and then by name.
 *
 * <p>Spark Connect runs many clients in one application, each with a class loader of its own, and
 * one must not get another's model. Spark does not say when a client leaves, so the keys are weak:
 * its values are then collected, as any unreachable scope or model is.
 */
final class SharedValues {
  private final Map<ClassLoader, Map<String, SharedValue>> byClassLoader = new WeakHashMap<>();

  <T, E extends Exception> T get(String name, TensorScope.Task<T, E> loader) throws E {
    return find(loader.getClass().getClassLoader(), name).get(loader);
  }

  synchronized void close() {
    byClassLoader.values().forEach(byName -> byName.values().forEach(SharedValue::close));
  }

  private synchronized SharedValue find(ClassLoader client, String name) {
    return byClassLoader
        .computeIfAbsent(client, absent -> new HashMap<>())
        .computeIfAbsent(name, SharedValue::new);
  }
}
