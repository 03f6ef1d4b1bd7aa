package io.tensorscope.nn;

/**
 * How a {@link PackedWeight} is quantised: {@code QuantizationOptions.bits(4).quantizeInputs()}. It
 * is immutable, so each method returns new options.
 *
 * <p>Each row of the weight is cut into blocks. A block's values are rounded to the nearest of 16
 * or 256 even steps, which span its least value, its greatest and zero.
 */
public final class QuantizationOptions {
  /** What the native side takes for a weight that stays in floats. */
  static final QuantizationOptions NONE = new QuantizationOptions(0, 0, false);

  final int bits;
  final int blockSize;
  final boolean quantizesInputs;

  private QuantizationOptions(int bits, int blockSize, boolean quantizesInputs) {
    this.bits = bits;
    this.blockSize = blockSize;
    this.quantizesInputs = quantizesInputs;
  }

  /** Keeps 4 or 8 bits of each value, in blocks of 32. Inputs stay floats. */
  public static QuantizationOptions bits(int bits) {
    if (bits != 4 && bits != 8) {
      throw new IllegalArgumentException("bits: the bits must be 4 or 8, not " + bits);
    }
    return new QuantizationOptions(bits, 32, false);
  }

  /**
   * Puts 16, 32, 64, 128 or 256 values in a block. Each block takes 6 bytes beside its values, so
   * larger ones are smaller in all, quicker and less exact.
   */
  public QuantizationOptions blockSize(int blockSize) {
    if (blockSize < 16 || blockSize > 256 || Integer.bitCount(blockSize) != 1) {
      throw new IllegalArgumentException(
          "blockSize: the block size must be 16, 32, 64, 128 or 256, not " + blockSize);
    }
    return new QuantizationOptions(bits, blockSize, quantizesInputs);
  }

  /**
   * Rounds each input to 8 bits too, in like blocks, so that the products are of integers. That is
   * faster, and moves an input by up to 0.4% of the largest in its block. An input that is not
   * finite makes its whole row of the result NaN.
   */
  public QuantizationOptions quantizeInputs() {
    return new QuantizationOptions(bits, blockSize, true);
  }

  @Override
  public String toString() {
    String inputs = quantizesInputs ? ", with 8-bit inputs" : "";
    return bits + " bits in blocks of " + blockSize + inputs;
  }
}
