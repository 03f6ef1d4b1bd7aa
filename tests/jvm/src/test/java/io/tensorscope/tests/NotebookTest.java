package io.tensorscope.tests;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tensorscope.Tensor;
import io.tensorscope.internal.Preview;
import java.io.InputStream;
import org.junit.jupiter.api.Test;

class NotebookTest {
  /** No compiler reads the descriptor, so a renamed class would go unseen. */
  @Test
  void theKotlinJarTellsANotebookToShowTensorsByPreview() throws Exception {
    String renderer =
        "\"%s\": \"%s.%s($it)\""
            .formatted(
                Tensor.class.getName(),
                Preview.class.getName(),
                Preview.class.getMethod("of", Tensor.class).getName());
    try (InputStream descriptor =
        ClassLoader.getSystemResourceAsStream("META-INF/kotlin-jupyter-libraries/libraries.json")) {
      assertThat(new String(descriptor.readAllBytes(), UTF_8)).contains(renderer);
    }
  }
}
