package io.tensorscope.internal;

import static io.tensorscope.internal.Transfers.Direction.TO_TENSOR;

import io.tensorscope.DType;
import io.tensorscope.Index;
import io.tensorscope.Tensor;
import java.lang.invoke.MethodType;
import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;

/**
 * Makes a tensor from lists and arrays, nested to any depth, of numbers, booleans or tensors.
 *
 * <p>The first element gives the shape and a guess at the dtype, so memory is charged before the
 * rest is looked at. An element of a wider dtype starts the copy again.
 */
final class NestedImport {
  /** One more than a tensor may have, so that a list that holds itself is refused for its rank. */
  private static final int TOO_MANY_AXES = 65;

  /** How many boxed values cross to the tensor at a time. */
  private static final int CHUNK = 1024;

  private final String op;
  private final Object source;
  private final long[] lengths;

  /** Where the part that is being copied is. */
  private final int[] path;

  /** The dtype that the elements so far need. */
  private DType needed;

  private Tensor target;
  private long written;

  /** The class of the last boxed value or primitive element, which is known to fit. */
  private Class<?> fitting;

  // Boxed values wait in one of these, as the target holds floats or not.
  private double[] reals;
  private long[] integers;
  private int waiting;

  private NestedImport(String op, Object source) {
    this.op = op;
    this.source = source;
    LongStream.Builder shape = LongStream.builder();
    needed = describe(op, source, shape, 0);
    lengths = shape.build().toArray();
    path = new int[lengths.length];
  }

  static Tensor of(String op, Object value) {
    NestedImport copy = new NestedImport(op, value);
    while (true) {
      DType tried = copy.needed;
      Tensor tensor = Imports.filled(op, tried, copy.lengths, copy::fill);
      if (copy.needed == tried) {
        return tensor;
      }
      tensor.close();
    }
  }

  /** Copies every element, unless one needs a wider dtype. */
  private void fill(Tensor tensor) {
    int chunk = (int) Math.min(CHUNK, tensor.size());
    boolean isExact = needed == DType.BOOL || needed.isdtype(DType.Kind.INTEGRAL);
    reals = isExact ? null : new double[chunk];
    integers = isExact ? new long[chunk] : null;
    target = tensor;
    written = 0;
    waiting = 0;
    if (copy(source, 0)) {
      flush();
    }
  }

  /** Adds the lengths down to the first element, and returns that element's dtype. */
  private static DType describe(String op, Object part, LongStream.Builder shape, int axis) {
    if (part instanceof Tensor tensor) {
      TensorState state = Access.INSTANCE.state(tensor).open(op);
      Arrays.stream(state.shape().toArray()).forEach(shape);
      return state.dtype();
    }
    int length = lengthOf(part);
    if (length >= 0) {
      shape.add(length);
    }
    List<?> rows = rowsOf(part);
    if (rows != null && length > 0 && rows.get(0) != null && axis < TOO_MANY_AXES) {
      return describe(op, rows.get(0), shape, axis + 1);
    }
    // With no element to go by, an array still has its class.
    Class<?> element = part.getClass();
    for (int depth = 0; element.isArray(); depth++, element = element.getComponentType()) {
      if (depth > 0) {
        shape.add(0);
      }
    }
    DType dtype = dtypeOf(element);
    if (dtype == null && (rows == null || element.isPrimitive())) {
      throw notNumeric(op, part, "");
    }
    return dtype == null ? DType.FLOAT64 : dtype;
  }

  /** Copies the part at {@code path[0..axis]}. Returns false if it needs a wider dtype. */
  private boolean copy(Object part, int axis) {
    if (part == null) {
      throw misshapen(axis, "is null");
    } else if (part instanceof Tensor tensor) {
      return copyTensor(tensor, axis);
    }
    int length = lengthOf(part);
    if (axis == lengths.length) {
      if (length >= 0) {
        throw misshapen(axis, "is a row, but the first is a single value");
      }
      return copyBoxed(part);
    } else if (length != lengths[axis]) {
      String actual = length < 0 ? "is a single value" : "has length " + length;
      throw misshapen(axis, actual + ", but the first has " + lengths[axis]);
    }
    List<?> rows = rowsOf(part);
    return rows == null ? copyPrimitives(part, length, axis) : copyRows(rows, axis);
  }

  private boolean copyRows(List<?> rows, int axis) {
    int count = 0;
    Object last = null;
    for (Object row : rows) {
      path[axis] = count++;
      // No limit bounds the rows of a tensor with no elements, which lists can repeat without end.
      boolean isChecked = row != null && row == last && target.size() == 0;
      if (count > lengths[axis]) {
        break;
      } else if (!isChecked && !copy(row, axis + 1)) {
        return false;
      }
      last = row;
    }
    if (count != lengths[axis]) {
      throw misshapen(axis, "changed its length while it was copied");
    }
    return true;
  }

  private boolean copyPrimitives(Object array, int length, int axis) {
    if (axis + 1 < lengths.length) {
      throw misshapen(axis, "holds single values, but the first holds rows");
    } else if (!fits(array, array.getClass().getComponentType(), axis)) {
      return false;
    }
    flush();
    Transfers.copy(op, TO_TENSOR, target, written, array, 0, length);
    written += length;
    return true;
  }

  private boolean copyBoxed(Object value) {
    if (!fits(value, value.getClass(), lengths.length)) {
      return false;
    }
    Number number = value instanceof Boolean flag ? (Number) (flag ? 1 : 0) : (Number) value;
    if (reals != null) {
      reals[waiting++] = number.doubleValue();
    } else {
      integers[waiting++] = number.longValue();
    }
    if (waiting == CHUNK) {
      flush();
    }
    return true;
  }

  private boolean copyTensor(Tensor tensor, int axis) {
    TensorState state = Access.INSTANCE.state(tensor).open(op);
    long[] expected = Arrays.copyOfRange(lengths, axis, lengths.length);
    if (!Arrays.equals(state.shape().toArray(), expected)) {
      throw misshapen(
          axis, "has shape " + state.shape() + ", but the first has " + Arrays.toString(expected));
    } else if (!fits(state.dtype())) {
      return false;
    }
    flush();
    Index[] place = Arrays.stream(path, 0, axis).mapToObj(Index::at).toArray(Index[]::new);
    try (Tensor part = target.slice(place)) {
      part.assign(tensor);
    }
    written += tensor.size();
    return true;
  }

  private boolean fits(Object part, Class<?> element, int axis) {
    if (element == fitting) {
      return true;
    }
    DType dtype = dtypeOf(element);
    if (dtype == null) {
      throw notNumeric(op, part, " at " + place(axis));
    }
    fitting = element;
    return fits(dtype);
  }

  private boolean fits(DType dtype) {
    needed = dtype == needed ? needed : DType.resultType(needed, dtype);
    return needed == target.dtype();
  }

  private void flush() {
    if (waiting > 0) {
      Transfers.copy(op, TO_TENSOR, target, written, reals != null ? reals : integers, 0, waiting);
      written += waiting;
      waiting = 0;
    }
  }

  /** The dtype of a primitive class or its box, or null. */
  private static DType dtypeOf(Class<?> element) {
    Class<?> primitive = MethodType.methodType(element).unwrap().returnType();
    return primitive == void.class ? null : Transfers.dtypeOf(primitive.arrayType());
  }

  /** Negative for what is neither a list nor an array. */
  private static int lengthOf(Object part) {
    if (part instanceof Number) {
      return -1;
    } else if (part instanceof List<?> list) {
      return list.size();
    }
    return part.getClass().isArray() ? Array.getLength(part) : -1;
  }

  private static List<?> rowsOf(Object part) {
    if (part instanceof Object[] array) {
      return Arrays.asList(array);
    }
    return part instanceof List<?> list ? list : null;
  }

  private String place(int axis) {
    return Arrays.toString(Arrays.copyOf(path, axis));
  }

  private IllegalArgumentException misshapen(int axis, String fault) {
    String what = axis < lengths.length ? ": the row at " : ": the element at ";
    return new IllegalArgumentException(op + what + place(axis) + " " + fault);
  }

  private static IllegalArgumentException notNumeric(String op, Object part, String place) {
    return new IllegalArgumentException(
        op
            + ": a "
            + part.getClass().getTypeName()
            + place
            + " is not a primitive number, a boolean, a tensor, or a list or an array of them");
  }
}
