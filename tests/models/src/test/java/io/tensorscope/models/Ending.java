package io.tensorscope.models;

import io.tensorscope.DType;
import io.tensorscope.Tensor;
import io.tensorscope.TensorClosedException;
import io.tensorscope.TensorScope;
import io.tensorscope.onnx.OnnxModel;
import java.io.IOException;
import java.util.Map;

/** Uses ResNet-50, leaves it in the state that it is told, and returns from main or exits. */
final class Ending {
  private static OnnxModel kept;

  private Ending() {}

  public static void main(String[] arguments) throws IOException {
    String state = arguments[0];
    OnnxModel model = Case.load("resnet50");
    run(model, 1, TensorScope.create("first"));
    if (state.contains("running")) {
      startRunning(model);
      startRunning(model);
    }
    if (state.contains("static")) {
      kept = model;
    }
    if (state.contains("closed") && !state.contains("unclosed")) {
      model.close();
    }
    if (state.contains("hooked")) {
      Runnable hook =
          () -> {
            run(model, 1, TensorScope.create("hook"));
            model.close();
          };
      Runtime.getRuntime().addShutdownHook(new Thread(hook));
    }
    System.out.println("done");
    if (!arguments[1].equals("0")) {
      System.exit(Integer.parseInt(arguments[1]));
    }
  }

  /** Returns once a daemon, which never stops by itself, is in the middle of a run. */
  private static void startRunning(OnnxModel model) {
    TensorScope scope = TensorScope.create("daemon");
    Runnable loop =
        () -> {
          try {
            while (true) {
              run(model, 4, scope);
            }
          } catch (TensorClosedException closed) {
            scope.close();
          }
        };
    Thread daemon = new Thread(loop);
    daemon.setDaemon(true);
    daemon.start();
    while (scope.peakBytes() == 0 && daemon.isAlive()) {
      Thread.yield();
    }
  }

  private static void run(OnnxModel model, int images, TensorScope scope) {
    try (Tensor pixels = Tensor.zeros(DType.FLOAT32, images, 3, 224, 224)) {
      scope.runInside(() -> model.run(Map.of("pixels", pixels)));
    }
  }
}
