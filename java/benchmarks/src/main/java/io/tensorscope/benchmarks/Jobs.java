package io.tensorscope.benchmarks;

import io.tensorscope.Tensor;
import io.tensorscope.TensorScope;
import io.tensorscope.io.Npy;
import io.tensorscope.nn.ConvOptions;
import io.tensorscope.nn.Nn;
import java.io.IOException;
import java.util.List;

/** Our way to do each job. rows.py has the peers' ways, and the inputs that make a job a row. */
final class Jobs {
  interface Job {
    Tensor run(Inputs in) throws IOException;
  }

  private Jobs() {}

  static Job job(String name) {
    return switch (name) {
      case "add" -> in -> in.a().add(in.b());
      case "add_stepped" -> in -> in.a().slice("::2").add(in.b().slice("::2"));
      case "add_reversed" -> in -> in.a().slice("::-1").add(in.b());
      case "add_transposed" -> in -> in.a().transpose().add(in.b());
      case "exp" -> in -> in.a().exp();
      case "tanh" -> in -> in.a().tanh();
      case "sum" -> in -> in.a().sum();
      case "sum_axis_0" -> in -> in.a().sum(0);
      case "sum_axis_1" -> in -> in.a().sum(1);
      case "argmax" -> in -> in.a().argmax();
      case "argmax_axis_1" -> in -> in.a().argmax(1);
      case "transposed_copy" -> in -> in.a().transpose().copy();
      case "matmul" -> in -> in.a().matmul(in.b());
      case "top_10" -> in -> in.a().topK(10).indices();
      case "sort" -> in -> in.a().sort();
      case "argsort" -> in -> in.a().argsort();
      case "where" -> in -> Tensor.where(in.a(), in.b(), in.c());
      case "take" -> in -> in.a().take(in.b(), 0);
      case "concat" -> in -> Tensor.concat(List.of(in.a(), in.b()), -1);
      case "read_npy" -> in -> Npy.read(in.file());
      case "map_npy" -> in -> TensorScope.compute(() -> Npy.map(in.file()).slice("-1:").copy());
      case "softmax" -> in -> Nn.softmax(in.a(), -1);
      case "layer_norm" -> in -> Nn.layerNorm(in.a(), in.b(), in.c(), 1e-5);
      case "conv_stride_2" -> convolution(ConvOptions.defaults().stride(2).padding(3));
      case "conv_stride_1" -> convolution(ConvOptions.defaults().padding(1));
      case "model" -> Inputs::runModel;
      default -> throw new IllegalArgumentException("Jobs.java has no job " + name);
    };
  }

  private static Job convolution(ConvOptions options) {
    return in -> Nn.conv2d(in.a(), in.b(), in.c(), options);
  }
}
