package io.tensorscope.internal;

import io.tensorscope.DType;
import io.tensorscope.Index;
import io.tensorscope.Shape;
import io.tensorscope.Tensor;
import io.tensorscope.TensorScope;
import io.tensorscope.interop.Images;

/** What a notebook shows for a tensor. The descriptor in the Kotlin jar names this class. */
public final class Preview {
  /** A matrix with a shorter side than this is read better as numbers. */
  private static final int LEAST_SIDE = 16;

  // A picture is thinned out or magnified, by a whole factor, to bring its longer side near these.
  private static final int LARGEST = 1024;
  private static final int SMALLEST = 256;

  private Preview() {}

  /** A {@code BufferedImage} of pixels or of a matrix, and otherwise the tensor's text. */
  public static Object of(Tensor tensor) {
    if (tensor.isClosed() || !isPicture(tensor.dtype(), tensor.shape())) {
      return tensor.toString();
    }
    try (TensorScope scope = TensorScope.open("preview")) {
      long side = Math.max(tensor.shape().get(0), tensor.shape().get(1));
      Index kept = Index.all().step((side - 1) / LARGEST + 1);
      long times = Math.max(1, SMALLEST / side);
      Tensor shown = tensor.slice(kept, kept).repeat(times, 0).repeat(times, 1);
      return shown.rank() == 3 || shown.dtype() == DType.UINT8
          ? Images.toImage(shown)
          : Images.heatMap(shown);
    }
  }

  private static boolean isPicture(DType dtype, Shape shape) {
    boolean isMatrix = shape.rank() == 2 && !dtype.isdtype(DType.Kind.COMPLEX_FLOATING);
    boolean isPixels =
        shape.rank() == 3
            && (dtype == DType.UINT8 || dtype == DType.UINT16)
            && shape.get(2) >= 1
            && shape.get(2) <= 4;
    return (isMatrix || isPixels) && Math.min(shape.get(0), shape.get(1)) >= LEAST_SIDE;
  }
}
