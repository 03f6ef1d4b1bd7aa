package io.tensorscope.programs;

import static io.tensorscope.DType.FLOAT32;
import static io.tensorscope.DType.INT32;

import io.tensorscope.DType;
import io.tensorscope.Shape;
import io.tensorscope.Tensor;
import io.tensorscope.io.Npy;
import io.tensorscope.io.Npz;
import io.tensorscope.io.SafeTensors;
import io.tensorscope.spark.SerializableTensor;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;

/** A tensor of each dtype of the first release, and some odd shapes, in each format. */
public final class Stored {
  /** What the safetensors file says of itself. */
  public static final Map<String, String> METADATA = Map.of("author", "caf\u00e9 \"tests\"\n");

  private static final int FIRST_DTYPES = 13;

  private Stored() {}

  /** Returns the tensors that the files hold. */
  public static Map<String, Tensor> tensors() {
    Map<String, Tensor> tensors = new LinkedHashMap<>();
    for (DType dtype : Arrays.copyOf(DType.values(), FIRST_DTYPES)) {
      tensors.put(dtype.name(), Tensor.arange(0, 120, 20).reshape(2, 3).astype(dtype));
    }
    tensors.put("scalar", Tensor.full(FLOAT32, Shape.of(), 1.5));
    tensors.put("empty", Tensor.zeros(INT32, 0, 4));
    tensors.put("transposed", Tensor.arange(24).reshape(2, 3, 4).transpose());
    tensors.put("extremes", Tensor.of(new double[] {-0.0, Double.NaN, Double.MIN_VALUE, -1 / 0.0}));
    return tensors;
  }

  /** Returns those that NumPy has a dtype for. */
  public static Map<String, Tensor> numpyTensors() {
    Map<String, Tensor> tensors = tensors();
    tensors.remove(DType.BFLOAT16.name());
    return tensors;
  }

  static void write(Path folder) throws IOException {
    Npy.write(folder.resolve("transposed.npy"), tensors().get("transposed"));
    Npz.write(folder.resolve("stored.npz"), numpyTensors());
    Npz.writeCompressed(folder.resolve("deflated.npz"), numpyTensors());
    SafeTensors.write(folder.resolve("all.safetensors"), tensors(), METADATA);
    Map<String, SerializableTensor> copies = new LinkedHashMap<>();
    tensors().forEach((name, tensor) -> copies.put(name, SerializableTensor.of(tensor)));
    try (ObjectOutputStream out =
        new ObjectOutputStream(Files.newOutputStream(folder.resolve("all.ser")))) {
      out.writeObject(copies);
    }
  }
}
