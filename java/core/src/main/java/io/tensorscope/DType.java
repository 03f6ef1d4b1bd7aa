package io.tensorscope;

import io.tensorscope.internal.Arguments;
import io.tensorscope.internal.CreationCalls;
import java.math.BigInteger;
import java.util.Locale;

/** The type of a tensor's elements. It prints as NumPy's name, such as {@code float32}. */
public enum DType {
  /** True or false, in one byte. */
  BOOL(1),
  /** Java's {@code byte}. */
  INT8(1),
  /** Java's {@code short}. */
  INT16(2),
  /** Java's {@code int}. */
  INT32(4),
  /** Java's {@code long}. */
  INT64(8),
  /** An integer from 0 to 255. */
  UINT8(1),
  /** An unsigned 16-bit integer. */
  UINT16(2),
  /** An unsigned 32-bit integer. */
  UINT32(4),
  /** An unsigned 64-bit integer. From 2^63 up it reads as a negative {@code long}. */
  UINT64(8),
  /** IEEE 754 half precision. */
  FLOAT16(2),
  /** The upper half of a {@code float}: its range, with 8 bits of precision. */
  BFLOAT16(2),
  /** Java's {@code float}. */
  FLOAT32(4),
  /** Java's {@code double}. */
  FLOAT64(8),
  /** A complex number of two {@code float}s, the real part first. */
  COMPLEX64(8),
  /** A complex number of two {@code double}s, the real part first. */
  COMPLEX128(16);

  /** A family of dtypes, for {@link #isdtype}. */
  public enum Kind {
    /** {@code BOOL} alone. */
    BOOL,
    /** {@code INT8} to {@code INT64}. */
    SIGNED_INTEGER,
    /** {@code UINT8} to {@code UINT64}. */
    UNSIGNED_INTEGER,
    /** The signed and unsigned integers. */
    INTEGRAL,
    /** The four floats. */
    REAL_FLOATING,
    /** All but {@code BOOL}. */
    NUMERIC,
    /** {@code COMPLEX64} and {@code COMPLEX128}. */
    COMPLEX_FLOATING
  }

  /**
   * The limits of a floating-point dtype.
   *
   * @param bits its width
   * @param eps the gap between 1 and the next value
   * @param min the least finite value, which is negative
   * @param max the greatest finite value
   * @param smallestNormal the least positive value that has full precision
   */
  public record FloatInfo(int bits, double eps, double min, double max, double smallestNormal) {}

  /**
   * The limits of an integer dtype.
   *
   * @param bits its width
   * @param min the least value
   * @param max the greatest value, which for {@code UINT64} no {@code long} holds
   */
  public record IntegerInfo(int bits, BigInteger min, BigInteger max) {}

  private final int itemSize;

  DType(int itemSize) {
    this.itemSize = itemSize;
  }

  /** The bytes that one element takes. */
  public int itemSize() {
    return itemSize;
  }

  /** The dtype that tensors of the given ones are promoted to when they meet. */
  public static DType resultType(DType... dtypes) {
    int[] codes = new int[Arguments.present("resultType", "dtypes", dtypes).length];
    for (int i = 0; i < codes.length; i++) {
      codes[i] = Arguments.present("resultType", "a dtype", dtypes[i]).ordinal();
    }
    return CreationCalls.resultType(codes);
  }

  /**
   * Whether NumPy deems a cast to {@code target} safe. It does so for {@code INT64} to {@code
   * FLOAT64}.
   */
  public boolean canCast(DType target) {
    return resultType(this, Arguments.present("canCast", "target", target)) == target;
  }

  /** Whether this dtype is of the given kind. */
  public boolean isdtype(Kind kind) {
    return switch (Arguments.present("isdtype", "kind", kind)) {
      case BOOL -> this == BOOL;
      case SIGNED_INTEGER -> isBetween(INT8, INT64);
      case UNSIGNED_INTEGER -> isBetween(UINT8, UINT64);
      case INTEGRAL -> isBetween(INT8, UINT64);
      case REAL_FLOATING -> isBetween(FLOAT16, FLOAT64);
      case NUMERIC -> this != BOOL;
      case COMPLEX_FLOATING -> isBetween(COMPLEX64, COMPLEX128);
    };
  }

  /** The limits of this dtype, which must be a float, or of the parts of a complex one. */
  public FloatInfo finfo() {
    if (isdtype(Kind.COMPLEX_FLOATING)) {
      return (this == COMPLEX64 ? FLOAT32 : FLOAT64).finfo();
    }
    int fractionBits =
        switch (this) {
          case FLOAT16 -> 10;
          case BFLOAT16 -> 7;
          case FLOAT32 -> 23;
          case FLOAT64 -> 52;
          default -> throw new IllegalArgumentException("finfo: " + this + " is not a float");
        };
    int bits = Byte.SIZE * itemSize;
    int maxExponent = (1 << (bits - fractionBits - 2)) - 1;
    double eps = Math.scalb(1.0, -fractionBits);
    double max = Math.scalb(2 - eps, maxExponent);
    return new FloatInfo(bits, eps, -max, max, Math.scalb(1.0, 1 - maxExponent));
  }

  /** The limits of this dtype, which must be an integer. */
  public IntegerInfo iinfo() {
    if (!isdtype(Kind.INTEGRAL)) {
      throw new IllegalArgumentException("iinfo: " + this + " is not an integer");
    }
    int bits = Byte.SIZE * itemSize;
    BigInteger min =
        isdtype(Kind.SIGNED_INTEGER)
            ? BigInteger.ONE.shiftLeft(bits - 1).negate()
            : BigInteger.ZERO;
    return new IntegerInfo(
        bits, min, min.add(BigInteger.ONE.shiftLeft(bits)).subtract(BigInteger.ONE));
  }

  private boolean isBetween(DType first, DType last) {
    return compareTo(first) >= 0 && compareTo(last) <= 0;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
