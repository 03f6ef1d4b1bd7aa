package io.tensorscope.programs;

import static io.tensorscope.DType.FLOAT32;
import static io.tensorscope.DType.INT32;
import static io.tensorscope.programs.Programs.show;

import io.tensorscope.Axes;
import io.tensorscope.Batches;
import io.tensorscope.Index;
import io.tensorscope.ScopeOptions;
import io.tensorscope.Shape;
import io.tensorscope.Tensor;
import io.tensorscope.TensorClosedException;
import io.tensorscope.TensorMemory;
import io.tensorscope.TensorOutOfMemoryException;
import io.tensorscope.TensorRandom;
import io.tensorscope.TensorScope;
import io.tensorscope.TopK;
import io.tensorscope.nn.Nn;
import io.tensorscope.onnx.OnnxModel;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** Some of each part of the Java API. */
final class JavaProgram {
  private JavaProgram() {}

  static void run() throws IOException {
    arrays();
    layers();
    memory();
    try (InputStream file = JavaProgram.class.getResourceAsStream("affine.onnx");
        OnnxModel model = OnnxModel.load(file)) {
      System.out.println(model.inputs() + " " + model.outputNames());
      Map<String, Tensor> inputs =
          Map.of("x", Tensor.ones(FLOAT32, 2, 3), "shift", Tensor.of(new float[] {10}));
      show("model", model.run(inputs).get("y"));
      System.out.println(
          model.requiredBytes(Map.of("x", Shape.of(2, 3), "shift", Shape.of(1))) > 0);
    }
  }

  private static void arrays() {
    Tensor x = Tensor.of(new float[][] {{1, -2, 3}, {4, 5, -6}});
    show("arithmetic", x.multiply(2).add(0.5).abs().sqrt());
    show("promotion", Tensor.arange(3).divide(2).add(x));
    show("views", x.transpose().slice("::-1, 1").reshape(1, -1));
    show("indices", x.slice(Index.all(), Index.range(0, 3).step(2)));
    show("mask", x.select(x.greater(0)));
    show("reductions", x.sum(Axes.of(1).keepDims()).subtract(x.mean(0)));
    show("product", x.matmul(x.transpose()));
    show("einsum", Tensor.einsum("ij,ij->j", x, x));
    show("norm", x.vectorNorm());
    show("sorted", x.sort());
    TopK top = x.topK(2);
    show("top", top.indices());
    show("joined", Tensor.concat(List.of(x, x.negative()), 0).argmax(1));
    show("in place", x.copy().addInPlace(1).scatterInPlace(9, Index.at(0), Index.at(1)));
    show("random", TensorRandom.seeded(1).normal(FLOAT32, 4));
    show("parsed", Tensor.asarray(new int[] {1, 2, 3}).astype(INT32));
    ByteBuffer shared = ByteBuffer.allocateDirect(8).order(ByteOrder.nativeOrder()).putFloat(0, 7);
    show("shared", Tensor.wrap(shared, FLOAT32, 2));
    System.out.println(x + " " + x.getFloat(1, 2));
  }

  private static void layers() {
    Tensor image = Tensor.arange(16).astype(FLOAT32).reshape(1, 1, 4, 4);
    Tensor rows = image.reshape(4, 4).divide(8);
    show("softmax", Nn.softmax(rows, -1));
    show("gelu", Nn.gelu(rows));
    show("linear", Nn.linear(rows, rows, rows.slice("0")));
    show("linear with no bias", Nn.linear(rows, rows, null));
    show("convolution", Nn.conv2d(image, Tensor.ones(FLOAT32, 1, 1, 3, 3), null));
    show("attention", Nn.attention(image.divide(8), image.divide(8), image));
  }

  private static void memory() {
    Tensor ones = Tensor.ones(FLOAT32, 100, 10);
    show("computed", TensorScope.compute(() -> ones.add(ones).sum()));
    show("batches", Batches.ofAtMost(7).map(ones, slice -> slice.sum(1)).sum());
    ScopeOptions options =
        ScopeOptions.named("request").limit(1 << 20).reserve(1024, Duration.ofMinutes(5));
    try (TensorScope request = TensorScope.open(options)) {
      Tensor.zeros(FLOAT32, 1000, 1000);
    } catch (TensorOutOfMemoryException refusal) {
      System.out.println(
          refusal.limitKind() + " " + refusal.scopeName() + " " + refusal.limitBytes());
    }
    ones.close();
    try {
      ones.sum();
    } catch (TensorClosedException closed) {
      System.out.println("closed, with memory in use: " + (TensorMemory.usedBytes() > 0));
    }
  }
}
