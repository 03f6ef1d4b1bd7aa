package io.tensorscope.benchmarks;

import ai.onnxruntime.OnnxTensor;
import ai.onnxruntime.OrtEnvironment;
import ai.onnxruntime.OrtException;
import ai.onnxruntime.OrtSession;
import java.util.Map;

/** {@link Startup} in ONNX Runtime, which reads the computation from the file named. */
public final class OnnxRuntimeStartup {
  private OnnxRuntimeStartup() {}

  public static void main(String[] args) throws OrtException {
    OrtEnvironment environment = OrtEnvironment.getEnvironment();
    try (OrtSession session = environment.createSession(args[0]);
        OnnxTensor x = OnnxTensor.createTensor(environment, new float[] {1, 2});
        OrtSession.Result result = session.run(Map.of("a", x))) {
      System.out.println(((Float) result.get(0).getValue()).longValue());
    }
  }
}
