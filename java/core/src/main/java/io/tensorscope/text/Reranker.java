package io.tensorscope.text;

import io.tensorscope.Tensor;
import io.tensorscope.TensorInterruptedException;
import io.tensorscope.TensorOutOfMemoryException;
import io.tensorscope.internal.Arguments;
import io.tensorscope.nn.Nn;
import io.tensorscope.onnx.OnnxModel;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * Scores how well texts answer a query, with a cross-encoder. That reads the two together, so it is
 * slower than an {@link Embedder} and more accurate. Any number of threads may use it at once.
 *
 * <pre>{@code
 * Tensor scores = reranker.score("Where do cats sleep?", candidates);
 * long[] best = scores.topK(3).indices().toLongArray();
 * }</pre>
 *
 * <p>It owns its weights, as an {@link OnnxModel} does. A call is charged to the caller's current
 * scope, and takes smaller batches if that has little room.
 */
public final class Reranker implements AutoCloseable {
  private static final String LOAD = "Reranker.load";
  private static final String SCORE = "Reranker.score";
  private static final List<String> OUTPUTS = List.of("logits");

  private final TextModel model;
  private final RerankOptions options;

  private Reranker(TextModel model, RerankOptions options) throws IOException {
    this.model = model;
    this.options = options;
    try {
      if (model.outputShape.size() != 1) {
        throw model.fault(
            "it gives more than one score for a text, and may be a model for an Embedder");
      }
      model.maxLength(LOAD, options.shared);
    } catch (IOException | RuntimeException failure) {
      model.close();
      throw failure;
    }
  }

  /**
   * Loads a model's folder, as {@link Embedder#load(Path)} does. Scores go through a sigmoid unless
   * its files say otherwise, as in sentence-transformers.
   */
  public static Reranker load(Path folder) throws IOException {
    return load(folder, RerankOptions.defaults());
  }

  /** As {@link #load(Path)}, with options for every call. */
  public static Reranker load(Path folder, RerankOptions options) throws IOException {
    Arguments.present(LOAD, "options", options);
    ModelFolder files = new ModelFolder(LOAD, folder);
    if (!files.steps.isEmpty()) {
      String kind = files.steps.get(0).kind();
      throw files.modules.fault("its " + kind + " module has no place in a Reranker");
    }
    RerankOptions all = options.hasSigmoid != null ? options : options.sigmoid(hasSigmoid(files));
    return new Reranker(files.load(all.shared.modelFile(), "text-classification", OUTPUTS), all);
  }

  /**
   * Loads an ONNX model and its {@code tokenizer.json} from streams, and leaves them open. Unless
   * the options say otherwise, it reads 512 tokens, and scores go through a sigmoid.
   */
  public static Reranker load(InputStream model, InputStream tokenizer, RerankOptions options)
      throws IOException {
    RerankOptions all =
        RerankOptions.defaults()
            .sigmoid(true)
            .overriddenBy(Arguments.present(LOAD, "options", options));
    all.shared.requireNoFile(LOAD);
    return new Reranker(TextModel.load(LOAD, model, tokenizer, OUTPUTS), all);
  }

  /** Each version of sentence-transformers has had its own place for this. */
  private static boolean hasSigmoid(ModelFolder files) throws IOException {
    SettingsFile settings = files.modelSettings();
    Optional<String> name = settings.className("activation_fn");
    if (name.isEmpty()) {
      settings = files.networkSettings();
      name =
          settings.className(
              "sentence_transformers/activation_fn", "sbert_ce_default_activation_function");
    }
    String activation = name.orElse("Sigmoid");
    if (!activation.equals("Sigmoid") && !activation.equals("Identity")) {
      throw settings.fault(
          "its activation " + activation + " is not supported; the option sigmoid overrides it");
    }
    return activation.equals("Sigmoid");
  }

  /**
   * Returns {@code float32[texts]} in the current scope, where a higher score is a better answer.
   *
   * @throws NullPointerException if a text is null; the message gives its position
   * @throws TensorOutOfMemoryException if the work on one text does not fit
   * @throws TensorInterruptedException if the thread is interrupted
   */
  public Tensor score(String query, List<String> texts) {
    return score(query, texts, RerankOptions.defaults());
  }

  /** As {@link #score(String, List)}, with options for this call. */
  public Tensor score(String query, List<String> texts, RerankOptions options) {
    Arguments.present(SCORE, "query", query);
    RerankOptions all = this.options.overriddenBy(Arguments.present(SCORE, "options", options));
    this.options.shared.requireSameFile(SCORE, options.shared);
    return new BatchedCall(SCORE, model, all.shared) {
      @Override
      Tensor[] encode(String place, String text) {
        return parts(place, "", query, text);
      }

      @Override
      Tensor reduce(Tensor output, long length) {
        return output.squeeze();
      }

      @Override
      Tensor merge(Tensor parts, Tensor lengths) {
        return parts.max();
      }

      @Override
      Tensor finish(Tensor rows) {
        return all.hasSigmoid ? Nn.sigmoid(rows) : rows;
      }
    }.run(texts);
  }

  /** Returns the most tokens that it reads at once: the query's, a text's and the special ones. */
  public int maxLength() {
    return model.maxLength(LOAD, options.shared);
  }

  /** Returns its own tokenizer, which the caller must not close. */
  public Tokenizer tokenizer() {
    return model.tokenizer;
  }

  /** Returns the name of the folder that it was loaded from. */
  public String name() {
    return model.name;
  }

  /** Returns whether {@link #close} has been called. */
  public boolean isClosed() {
    return model.isClosed();
  }

  /** Returns the memory that the weights and the tokenizer take. */
  public long usedBytes() {
    return model.usedBytes();
  }

  /** As {@link Embedder#close}. */
  @Override
  public void close() {
    model.close();
  }

  @Override
  public String toString() {
    return "reranker " + name();
  }
}
