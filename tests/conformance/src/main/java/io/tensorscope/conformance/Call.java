package io.tensorscope.conformance;

import java.lang.reflect.Array;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** A call of a public method, whose overload is chosen as the compiler would choose it. */
record Call(Object target, Method method, Object[] arguments) {
  private static final List<Class<?>> BOXES =
      List.of(Integer.class, Long.class, Float.class, Double.class);
  private static final List<Class<?>> PRIMITIVES =
      List.of(int.class, long.class, float.class, double.class);
  private static final int SPREAD = 1 << 10;
  private static final int IMPOSSIBLE = 1 << 20;
  private static final Map<Class<?>, Map<String, List<Method>>> METHODS = new HashMap<>();

  /** The target is a class for a static method. */
  static Call resolve(Object target, String name, Object[] arguments) throws NoSuchMethodException {
    Class<?> type = target instanceof Class<?> named ? named : target.getClass();
    while (!Modifier.isPublic(type.getModifiers())) {
      type = type.getSuperclass();
    }
    Method best = null;
    int least = IMPOSSIBLE;
    for (Method method :
        METHODS.computeIfAbsent(type, Call::byName).getOrDefault(name, List.of())) {
      int cost = Math.min(directCost(method, arguments), SPREAD + spreadCost(method, arguments));
      if (cost < least) {
        best = method;
        least = cost;
      }
    }
    if (best == null) {
      List<?> types =
          Arrays.stream(arguments).map(it -> it == null ? null : it.getClass()).toList();
      throw new NoSuchMethodException(type.getName() + "." + name + " for " + types);
    }
    return new Call(target, best, least < SPREAD ? arguments : gathered(best, arguments));
  }

  static String signature(Method method) {
    String name = method.getDeclaringClass().getSimpleName() + "." + method.getName();
    return Arrays.stream(method.getParameterTypes())
        .map(Class::getSimpleName)
        .collect(Collectors.joining(", ", name + "(", ")"));
  }

  Object invoke() throws InvocationTargetException {
    try {
      return method.invoke(target, arguments);
    } catch (IllegalAccessException hidden) {
      throw new AssertionError(hidden);
    }
  }

  private static Map<String, List<Method>> byName(Class<?> type) {
    return Arrays.stream(type.getMethods())
        .filter(method -> !method.isBridge())
        .collect(Collectors.groupingBy(Method::getName));
  }

  private static int directCost(Method method, Object[] arguments) {
    Class<?>[] types = method.getParameterTypes();
    return types.length == arguments.length ? cost(types, arguments) : IMPOSSIBLE;
  }

  private static int spreadCost(Method method, Object[] arguments) {
    Class<?>[] declared = method.getParameterTypes();
    int fixed = declared.length - 1;
    if (!method.isVarArgs() || arguments.length < fixed) {
      return IMPOSSIBLE;
    }
    Class<?>[] types = Arrays.copyOf(declared, arguments.length);
    Arrays.fill(types, fixed, types.length, declared[fixed].getComponentType());
    return cost(types, arguments);
  }

  /** The steps of primitive widening that the arguments need. */
  private static int cost(Class<?>[] types, Object[] arguments) {
    int cost = 0;
    for (int i = 0; i < types.length; i++) {
      Object argument = arguments[i];
      if (!types[i].isPrimitive()) {
        cost += argument == null || types[i].isInstance(argument) ? 0 : IMPOSSIBLE;
      } else if (argument instanceof Number) {
        int steps = PRIMITIVES.indexOf(types[i]) - BOXES.indexOf(argument.getClass());
        cost += steps >= 0 ? steps : IMPOSSIBLE;
      } else {
        cost += argument instanceof Boolean && types[i] == boolean.class ? 0 : IMPOSSIBLE;
      }
    }
    return cost;
  }

  private static Object[] gathered(Method method, Object[] arguments) {
    int fixed = method.getParameterCount() - 1;
    Class<?> element = method.getParameterTypes()[fixed].getComponentType();
    Object rest = Array.newInstance(element, arguments.length - fixed);
    for (int i = fixed; i < arguments.length; i++) {
      Array.set(rest, i - fixed, arguments[i]);
    }
    Object[] gathered = Arrays.copyOf(arguments, fixed + 1);
    gathered[fixed] = rest;
    return gathered;
  }
}
