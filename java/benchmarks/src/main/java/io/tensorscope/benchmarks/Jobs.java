package io.tensorscope.benchmarks;

import io.tensorscope.Tensor;
import io.tensorscope.TensorLoop;
import io.tensorscope.TensorScope;
import io.tensorscope.fft.Fft;
import io.tensorscope.io.Npy;
import io.tensorscope.linalg.Linalg;
import io.tensorscope.nn.AttentionOptions;
import io.tensorscope.nn.ConvOptions;
import io.tensorscope.nn.Nn;
import io.tensorscope.nn.PackedWeight;
import io.tensorscope.onnx.OnnxModel;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;

/** Our way to do each job. rows.py has the Python peers' ways, and the inputs that make a row. */
final class Jobs implements Library<Tensor> {
  private static final AttentionOptions DECODING =
      AttentionOptions.defaults().groupedQueries().causalAfterCache();

  private OnnxModel model;
  private PackedWeight packed;
  private Workload workload;

  @Override
  public Callable<Tensor> prepare(String job, Inputs in) throws IOException {
    Tensor a = in.a();
    Tensor b = in.b();
    Tensor c = in.c();
    Path file = in.folder().resolve("a.npy");
    return switch (job) {
      case "add" -> () -> a.add(b);
      case "add_stepped" -> () -> a.slice("::2").add(b.slice("::2"));
      case "add_reversed" -> () -> a.slice("::-1").add(b);
      case "add_transposed" -> () -> a.transpose().add(b);
      case "exp" -> () -> a.exp();
      case "tanh" -> () -> a.tanh();
      case "sum" -> () -> a.sum();
      case "sum_axis_0" -> () -> a.sum(0);
      case "sum_axis_1" -> () -> a.sum(1);
      case "argmax" -> () -> a.argmax();
      case "argmax_axis_1" -> () -> a.argmax(1);
      case "transposed_copy" -> () -> a.transpose().copy();
      case "matmul" -> () -> a.matmul(b);
      case "linear" -> () -> Nn.linear(a, b, c);
      case "packed_linear" -> packedLinear(in);
      case "decode" -> () -> Nn.attention(a, b, c, DECODING);
      case "top_10" -> () -> a.topK(10).indices();
      case "sort" -> () -> a.sort();
      case "argsort" -> () -> a.argsort();
      case "where" -> () -> Tensor.where(a, b, c);
      case "take" -> () -> a.take(b, 0);
      case "concat" -> () -> Tensor.concat(List.of(a, b), -1);
      case "solve" -> () -> Linalg.solve(a, b);
      case "cholesky" -> () -> Linalg.cholesky(a);
      case "qr" -> () -> TensorScope.compute(() -> Linalg.qr(a).r().diagonal().abs());
      case "eigh" -> () -> TensorScope.compute(() -> Linalg.eigh(a).eigenvalues());
      case "svd" -> () -> TensorScope.compute(() -> Linalg.svd(a).s());
      case "fft" -> () -> Fft.fft(a);
      case "rfft" -> () -> Fft.rfft(a);
      case "stencil" -> () -> diffuse(a, 1000);
      case "read_npy" -> () -> Npy.read(file);
      case "map_npy" -> () -> TensorScope.compute(() -> Npy.map(file).slice("-1:").copy());
      case "softmax" -> () -> Nn.softmax(a, -1);
      case "layer_norm" -> () -> Nn.layerNorm(a, b, c, 1e-5);
      case "conv_stride_2" -> convolution(in, ConvOptions.defaults().stride(2).padding(3));
      case "conv_stride_1" -> convolution(in, ConvOptions.defaults().padding(1));
      case "model" -> model(in);
      case "steps" -> workload(in)::run;
      case "crowd" -> workload(in)::runInCrowd;
      default -> throw new IllegalArgumentException("Jobs.java has no job " + job);
    };
  }

  @Override
  public void free(Tensor result) {
    result.close();
  }

  @Override
  public Tensor export(Tensor result) {
    return result.copy();
  }

  @Override
  public void release() {
    if (model != null) {
      model.close();
    }
    if (packed != null) {
      packed.close();
    }
    if (workload != null) {
      workload.close();
    }
  }

  private static Tensor diffuse(Tensor start, int steps) {
    TensorLoop<Tensor> heat = TensorLoop.of(start);
    for (int i = 0; i < steps; i++) {
      heat.step(
          u -> {
            Tensor inner = u.slice("1:-1, 1:-1");
            Tensor around =
                u.slice(":-2, 1:-1")
                    .add(u.slice("2:, 1:-1"))
                    .add(u.slice("1:-1, :-2"))
                    .add(u.slice("1:-1, 2:"));
            return inner.add(around.subtract(inner.multiply(4)).multiply(0.2)).pad(1);
          });
    }
    return heat.state();
  }

  private static Callable<Tensor> convolution(Inputs in, ConvOptions options) {
    return () -> Nn.conv2d(in.a(), in.b(), in.c(), options);
  }

  private Callable<Tensor> packedLinear(Inputs in) {
    packed = PackedWeight.of(in.b());
    return () -> Nn.linear(in.a(), packed, in.c());
  }

  private Workload workload(Inputs in) throws IOException {
    workload = new Workload(in);
    return workload;
  }

  private Callable<Tensor> model(Inputs in) throws IOException {
    model = OnnxModel.load(in.model());
    Map<String, Tensor> feeds = new HashMap<>();
    model.inputNames().forEach(name -> feeds.put(name, in.operands().get(feeds.size())));
    return () -> TensorScope.compute(() -> model.run(feeds).values().iterator().next());
  }
}
