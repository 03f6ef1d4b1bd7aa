package io.tensorscope.internal;

import io.tensorscope.Tensor;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** The tensors in the result of a block, at any depth, which must outlive the block's scope. */
public final class HeldTensors {
  /** How Kotlin names the parts of a data class. A value class adds a suffix. */
  private static final Pattern COMPONENT = Pattern.compile("component\\d+([-$].*)?");

  private final String op;
  private final Set<Tensor> tensors = new LinkedHashSet<>();

  private HeldTensors(String op) {
    this.op = op;
  }

  /** Finds the tensors in {@code result}, which may be null, and may contain itself. */
  public static HeldTensors of(String op, Object result) {
    HeldTensors held = new HeldTensors(op);
    Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
    List<Object> pending = new ArrayList<>(Collections.singleton(result));
    while (!pending.isEmpty()) {
      Object value = pending.remove(pending.size() - 1);
      if (value instanceof Tensor tensor) {
        held.tensors.add(tensor);
      } else if (value != null && !(value instanceof Number) && seen.add(value)) {
        pending.addAll(held.partsOf(value));
      }
    }
    return held;
  }

  /** Whether this very tensor is one of them. */
  public boolean contains(Tensor tensor) {
    return tensors.contains(tensor);
  }

  /** Throws if one is closed. */
  public void requireOpen() {
    tensors.forEach(tensor -> Access.INSTANCE.state(tensor).open(op));
  }

  /**
   * Gives {@code target} those that closing {@code block} would close, and returns them in a new
   * list. If it cannot take them all, it keeps none.
   */
  public List<Tensor> handOver(ScopeState block, ScopeState target) {
    List<Tensor> moved = new ArrayList<>(tensors.size());
    try {
      for (Tensor tensor : tensors) {
        if (Access.INSTANCE.state(tensor).leave(op, tensor, block, target)) {
          moved.add(tensor);
        }
      }
      return moved;
    } catch (RuntimeException | Error failure) {
      moved.forEach(Tensor::close);
      throw failure;
    }
  }

  private Collection<?> partsOf(Object value) {
    if (value instanceof Collection<?> collection) {
      return collection;
    } else if (value instanceof Object[] array) {
      return Arrays.asList(array);
    } else if (value instanceof Map<?, ?> map) {
      return map.entrySet();
    } else if (value instanceof Map.Entry<?, ?> entry) {
      return Arrays.asList(entry.getKey(), entry.getValue());
    } else if (value instanceof Optional<?> optional) {
      return optional.stream().toList();
    }
    List<Method> accessors = accessorsOf(value.getClass());
    if (accessors.isEmpty()) {
      refuseHiddenTensors(value.getClass());
    }
    return accessors.stream().map(accessor -> read(accessor, value)).toList();
  }

  private static List<Method> accessorsOf(Class<?> type) {
    if (type.isRecord()) {
      return Arrays.stream(type.getRecordComponents()).map(RecordComponent::getAccessor).toList();
    }
    return Arrays.stream(type.getDeclaredMethods())
        .filter(it -> it.getParameterCount() == 0 && COMPONENT.matcher(it.getName()).matches())
        .toList();
  }

  /** Following the fields of any class could reach a whole application, so none is followed. */
  private void refuseHiddenTensors(Class<?> type) {
    for (Class<?> owner = type; owner != null; owner = owner.getSuperclass()) {
      for (Field field : owner.getDeclaredFields()) {
        if (field.getType() == Tensor.class && !Modifier.isStatic(field.getModifiers())) {
          throw new IllegalArgumentException(
              op
                  + ": cannot keep the tensors in a "
                  + type.getName()
                  + "; give them in a record, a Kotlin data class, a list, an array or a map");
        }
      }
    }
  }

  private Object read(Method accessor, Object holder) {
    try {
      accessor.trySetAccessible();
      return accessor.invoke(holder);
    } catch (IllegalAccessException hidden) {
      throw new IllegalArgumentException(
          op
              + ": cannot look into a "
              + holder.getClass().getName()
              + "; open its package to the module io.tensorscope, or give a list or a map");
    } catch (InvocationTargetException failure) {
      throw new IllegalArgumentException(op + ": " + accessor + " threw " + failure.getCause());
    }
  }
}
