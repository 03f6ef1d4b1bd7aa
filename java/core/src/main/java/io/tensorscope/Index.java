package io.tensorscope;

import io.tensorscope.internal.Arguments;
import java.util.Arrays;

/**
 * One term of an index, with Python's meaning: negative positions count from the end, and the
 * bounds of a range are clamped to the axis. NumPy's {@code x[1, 2:5, ::-1]} is {@code
 * x.slice(at(1), range(2, 5), all().step(-1))}. It is immutable.
 */
public final class Index {
  // The native side reads these codes. Those below AT are ranges, made of the two flags.
  private static final int HAS_START = 1;
  private static final int HAS_STOP = 2;
  private static final int AT = 4;
  private static final int NEW_AXIS = 5;
  private static final int ELLIPSIS = 6;
  private static final int TENSOR = 7;

  private final int kind;
  private final long start;
  private final long stop;
  private final long step;
  private final Tensor tensor;

  private Index(int kind, long start, long stop, long step, Tensor tensor) {
    this.kind = kind;
    this.start = start;
    this.stop = stop;
    this.step = step;
    this.tensor = tensor;
  }

  /** One position. Its axis is dropped. */
  public static Index at(long position) {
    return new Index(AT, position, 0, 1, null);
  }

  /** As {@link #at(long)}, for Kotlin, which does not widen {@code Int}. */
  public static Index at(int position) {
    return at((long) position);
  }

  /** The whole axis: {@code :}. */
  public static Index all() {
    return new Index(0, 0, 0, 1, null);
  }

  /** From {@code start} up to but not including {@code stop}: {@code start:stop}. */
  public static Index range(long start, long stop) {
    return new Index(HAS_START | HAS_STOP, start, stop, 1, null);
  }

  /** As {@link #range(long, long)}, for Kotlin, which does not widen {@code Int}. */
  public static Index range(int start, int stop) {
    return range((long) start, (long) stop);
  }

  /** As {@link #range(long, long)}, for Kotlin, from an {@code Int} to a {@code Long}. */
  public static Index range(int start, long stop) {
    return range((long) start, stop);
  }

  /** As {@link #range(long, long)}, for Kotlin, from a {@code Long} to an {@code Int}. */
  public static Index range(long start, int stop) {
    return range(start, (long) stop);
  }

  /** From {@code start} to the end: {@code start:}. */
  public static Index from(long start) {
    return new Index(HAS_START, start, 0, 1, null);
  }

  /** As {@link #from(long)}, for Kotlin, which does not widen {@code Int}. */
  public static Index from(int start) {
    return from((long) start);
  }

  /** From the beginning up to but not including {@code stop}: {@code :stop}. */
  public static Index until(long stop) {
    return new Index(HAS_STOP, 0, stop, 1, null);
  }

  /** As {@link #until(long)}, for Kotlin, which does not widen {@code Int}. */
  public static Index until(int stop) {
    return until((long) stop);
  }

  /** A new axis of length 1: {@code None}. */
  public static Index newAxis() {
    return new Index(NEW_AXIS, 0, 0, 1, null);
  }

  /** All the axes that no other term takes: {@code ...}. */
  public static Index ellipsis() {
    return new Index(ELLIPSIS, 0, 0, 1, null);
  }

  /** Integer positions along one axis, or a boolean mask over as many axes as it has. */
  public static Index of(Tensor positionsOrMask) {
    return new Index(TENSOR, 0, 0, 1, Arguments.present("Index.of", "the tensor", positionsOrMask));
  }

  /** This range in steps of {@code step}, which goes backwards if negative. */
  public Index step(long step) {
    if (kind >= AT || step == 0) {
      throw new IllegalArgumentException("step: " + this + " cannot have a step of " + step);
    }
    return new Index(kind, start, stop, step, null);
  }

  /** The term as Python writes it. */
  @Override
  public String toString() {
    return switch (kind) {
      case AT -> Long.toString(start);
      case NEW_AXIS -> "None";
      case ELLIPSIS -> "...";
      case TENSOR -> tensor.state.dtype().toString() + tensor.state.shape();
      default ->
          ((kind & HAS_START) != 0 ? start + ":" : ":")
              + ((kind & HAS_STOP) != 0 ? stop : "")
              + (step != 1 ? ":" + step : "");
    };
  }

  /** The kind, start, stop and step of each term. */
  static long[] encode(String op, Index[] terms) {
    long[] encoded = new long[4 * Arguments.present(op, "the index", terms).length];
    for (int i = 0; i < terms.length; i++) {
      Index term = Arguments.present(op, "a term of the index", terms[i]);
      encoded[4 * i] = term.kind;
      encoded[4 * i + 1] = term.start;
      encoded[4 * i + 2] = term.stop;
      encoded[4 * i + 3] = term.step;
    }
    return encoded;
  }

  boolean isTensor() {
    return tensor != null;
  }

  /** The tensors among terms that {@link #encode} has accepted, in order. */
  static Tensor[] tensors(Index[] terms) {
    Tensor[] tensors = new Tensor[terms.length];
    int count = 0;
    for (Index term : terms) {
      if (term.tensor != null) {
        tensors[count++] = term.tensor;
      }
    }
    return Arrays.copyOf(tensors, count);
  }
}
