package io.tensorscope.nn;

import io.tensorscope.DType;
import io.tensorscope.Shape;
import io.tensorscope.Tensor;
import io.tensorscope.TensorClosedException;
import io.tensorscope.TensorOutOfMemoryException;
import io.tensorscope.TensorScope;
import io.tensorscope.internal.Access;
import io.tensorscope.internal.Arguments;
import io.tensorscope.internal.HeldTensors;
import io.tensorscope.internal.PackedCalls;
import io.tensorscope.internal.TensorState;

/**
 * The weight of a linear layer, packed once for many calls of {@link Nn#linear(Tensor,
 * PackedWeight, Tensor)}.
 *
 * <pre>{@code
 * PackedWeight packed = PackedWeight.of(weight, QuantizationOptions.bits(4));
 * weight.close();
 * Tensor y = Nn.linear(x, packed, bias);
 * }</pre>
 *
 * <p>It is charged and freed as a tensor is: it belongs to the current {@link TensorScope}, or with
 * none is unscoped. It is a copy, and immutable, so any number of threads may use it at once. Its
 * layout suits this processor alone, so it cannot be read back or saved.
 */
public final class PackedWeight implements AutoCloseable {
  private static final String OF = "PackedWeight.of";

  static {
    HeldTensors.registerWrapper(PackedWeight.class, weight -> weight.panels);
  }

  private final DType dtype;
  private final Shape shape;
  private final QuantizationOptions quantization;
  private final Tensor panels;

  private PackedWeight(Tensor weight, QuantizationOptions quantization) {
    TensorState given = Access.INSTANCE.state(Arguments.present(OF, "weight", weight));
    this.dtype = given.dtype();
    this.shape = given.shape();
    this.quantization = quantization;
    this.panels =
        PackedCalls.packWeight(
            OF, weight, quantization.bits, quantization.blockSize, quantization.quantizesInputs);
  }

  /**
   * Packs a weight as it is. Half floats stay two bytes each.
   *
   * @param weight {@code [outputs, inputs]}, of any float dtype
   */
  public static PackedWeight of(Tensor weight) {
    return new PackedWeight(weight, QuantizationOptions.NONE);
  }

  /**
   * Rounds a weight to 4 or 8 bits, and packs that.
   *
   * @param weight {@code [outputs, inputs]}, of any float dtype
   * @throws IllegalArgumentException if an element is not finite
   */
  public static PackedWeight of(Tensor weight, QuantizationOptions quantization) {
    return new PackedWeight(weight, Arguments.present(OF, "quantization", quantization));
  }

  /** {@code [outputs, inputs]}. */
  public Shape shape() {
    return shape;
  }

  /** Whether this weight, or the scope that owns it, has been closed. */
  public boolean isClosed() {
    return panels.isClosed();
  }

  /**
   * Closes this weight before its scope does. Its memory is freed as soon as no running op needs
   * it. Closing again does nothing.
   */
  @Override
  public void close() {
    panels.close();
  }

  /**
   * Gives this weight to another scope, which pays for it from now on, and returns it.
   *
   * @throws TensorOutOfMemoryException if the new scope has no room; the weight stays where it was
   */
  public PackedWeight moveTo(TensorScope scope) {
    whileOpen("moveTo", () -> panels.moveTo(scope));
    return this;
  }

  /** Gives this weight to the parent of its scope, or to none if there is none, and returns it. */
  public PackedWeight moveToParent() {
    whileOpen("moveToParent", panels::moveToParent);
    return this;
  }

  /** Takes this weight out of its scope, and returns it. Closing it is now up to the caller. */
  public PackedWeight unscope() {
    whileOpen("unscope", panels::unscope);
    return this;
  }

  /** What was packed, and how. It works on a closed weight too. */
  @Override
  public String toString() {
    return "packed weight " + dtype + shape + (quantization.bits > 0 ? " in " + quantization : "");
  }

  Tensor applyTo(Tensor x, Tensor bias) {
    return whileOpen(
        "linear",
        () ->
            PackedCalls.packedLinear(
                "linear",
                x,
                panels,
                bias,
                dtype,
                shape.get(0),
                shape.get(1),
                quantization.bits,
                quantization.blockSize,
                quantization.quantizesInputs));
  }

  /** Names this weight if it is closed, in place of the tensor that no user has seen. */
  private Tensor whileOpen(String op, TensorScope.Task<Tensor, RuntimeException> use) {
    try {
      return use.call();
    } catch (TensorClosedException closed) {
      if (!isClosed()) {
        throw closed;
      }
      TensorClosedException named = new TensorClosedException(op + ": " + this + " is closed");
      named.addSuppressed(closed);
      throw named;
    }
  }
}
