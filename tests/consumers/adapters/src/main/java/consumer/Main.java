package consumer;

import io.tensorscope.springai.RequestLimit;
import io.tensorscope.text.EmbedOptions;
import io.tensorscope.text.Embedder;
import io.tensorscope.text.Pooling;
import java.io.FileInputStream;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.Arrays;

/** Embeds a text through both adapters, given an ONNX file and a tokenizer. */
public final class Main {
  private Main() {}

  public static void main(String[] args) throws Exception {
    EmbedOptions options = EmbedOptions.defaults().pooling(Pooling.MAX).normalize(false);
    try (InputStream model = new FileInputStream(args[0]);
        InputStream tokenizer = new FileInputStream(args[1]);
        Embedder embedder = Embedder.load(model, tokenizer, options)) {
      var langChain4j = new io.tensorscope.langchain4j.TensorScopeEmbeddingModel(embedder);
      var spring =
          new io.tensorscope.springai.TensorScopeEmbeddingModel(
              embedder, new RequestLimit(1 << 20));
      float[] vector = langChain4j.embed("b").content().vector();
      Path jar =
          Path.of(Embedder.class.getProtectionDomain().getCodeSource().getLocation().toURI());
      System.out.printf(
          "%s %s, from %s%n",
          Arrays.toString(vector),
          Arrays.equals(vector, spring.embed("b")) ? "twice" : "once",
          jar.getFileName());
    }
  }
}
