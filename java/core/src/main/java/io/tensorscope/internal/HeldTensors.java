package io.tensorscope.internal;

import io.tensorscope.Tensor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.lang.reflect.WildcardType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The tensors in the result of a block, at any depth, which must outlive the block's scope. */
public final class HeldTensors {
  /** How Kotlin names the parts of a data class, and that of a value class such as Result. */
  private static final Pattern COMPONENT = Pattern.compile("component\\d+([-$].*)?|unbox-impl");

  /** The library's own classes that stand for a tensor, and the way to it. */
  private static final Map<Class<?>, Function<Object, Tensor>> WRAPPERS = new ConcurrentHashMap<>();

  private final String op;
  private final Set<Tensor> tensors = new LinkedHashSet<>();

  private HeldTensors(String op) {
    this.op = op;
  }

  /** Has each instance of {@code type} kept as the tensor inside it is. */
  public static <T> void registerWrapper(Class<T> type, Function<T, Tensor> inside) {
    WRAPPERS.put(type, value -> inside.apply(type.cast(value)));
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

  /** Closes them all. */
  public void close() {
    tensors.forEach(Tensor::close);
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
    } else if (WRAPPERS.containsKey(value.getClass())) {
      return List.of(WRAPPERS.get(value.getClass()).apply(value));
    }
    List<Method> accessors = accessorsOf(value.getClass());
    refuseHiddenTensors(value.getClass(), accessors);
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
  private void refuseHiddenTensors(Class<?> type, List<Method> accessors) {
    long fields =
        Stream.<Class<?>>iterate(type, Objects::nonNull, Class::getSuperclass)
            .flatMap(owner -> Arrays.stream(owner.getDeclaredFields()))
            .filter(it -> !Modifier.isStatic(it.getModifiers()) && hasTensors(it.getGenericType()))
            .count();
    // The accessor of a value class is synthetic, so its type has lost its arguments.
    long reached =
        accessors.stream()
            .filter(it -> it.isSynthetic() || hasTensors(it.getGenericReturnType()))
            .count();
    if (fields > reached) {
      throw new IllegalArgumentException(
          op
              + ": cannot keep the tensors in a "
              + type.getName()
              + "; give them in a record, the constructor of a Kotlin data class, a list, an array"
              + " or a map");
    }
  }

  /** Whether it is a tensor, or a container that is declared to hold some. */
  private static boolean hasTensors(Type type) {
    if (type instanceof Class<?> plain) {
      return plain == Tensor.class
          || WRAPPERS.containsKey(plain)
          || plain.isArray() && hasTensors(plain.getComponentType());
    } else if (type instanceof ParameterizedType generic) {
      Class<?> raw = (Class<?>) generic.getRawType();
      return Stream.of(Collection.class, Map.class, Optional.class)
              .anyMatch(container -> container.isAssignableFrom(raw))
          && Arrays.stream(generic.getActualTypeArguments()).anyMatch(HeldTensors::hasTensors);
    }
    return type instanceof WildcardType wildcard && hasTensors(wildcard.getUpperBounds()[0]);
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
