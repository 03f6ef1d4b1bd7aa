package io.tensorscope.text;

import static io.tensorscope.DType.FLOAT32;

import io.tensorscope.Axes;
import io.tensorscope.Index;
import io.tensorscope.Shape;
import io.tensorscope.Tensor;
import io.tensorscope.TensorClosedException;
import io.tensorscope.TensorInterruptedException;
import io.tensorscope.TensorOutOfMemoryException;
import io.tensorscope.TensorScope;
import io.tensorscope.internal.Arguments;
import io.tensorscope.io.TensorFormatException;
import io.tensorscope.onnx.OnnxModel;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Turns texts into vectors whose dot products say how alike they are. Any number of threads may use
 * it at once.
 *
 * <pre>{@code
 * try (Embedder embedder = Embedder.load(Path.of("all-MiniLM-L6-v2"));
 *     TensorScope request = TensorScope.open("request", 64L << 20)) {
 *   Tensor vectors = embedder.embed(List.of("A cat is asleep.", "The kitten naps."));
 * }
 * }</pre>
 *
 * <p>It owns its weights, as an {@link OnnxModel} does. A call is charged to the caller's current
 * scope, and takes smaller batches if that has little room.
 */
public final class Embedder implements AutoCloseable {
  private static final String LOAD = "Embedder.load";
  private static final String EMBED = "Embedder.embed";
  private static final String EMBED_QUERIES = "Embedder.embedQueries";

  /** A vector for each token is preferred, so that the pooling can be chosen. */
  private static final List<String> OUTPUTS =
      List.of("last_hidden_state", "token_embeddings", "sentence_embedding");

  /** What keeps a vector of zeros from becoming NaN, as in PyTorch. */
  private static final double LEAST_NORM = 1e-12;

  private final TextModel model;
  private final EmbeddingRecipe recipe;
  private final EmbedOptions options;

  /** Whether the network gives a vector for each text, and not for each token. */
  private final boolean isPooled;

  private final int fullDimensions;

  private Embedder(TextModel model, EmbeddingRecipe recipe, EmbedOptions given) throws IOException {
    this.model = model;
    this.recipe = recipe;
    options = recipe.options.overriddenBy(given);
    Shape shape = model.outputShape;
    isPooled = shape.rank() == 2;
    if (shape.rank() != 3 && !(isPooled && shape.get(1) > 1)) {
      throw model.fault("it gives no vectors, and may be a model for a Reranker");
    }
    fullDimensions = (int) (isPooled ? shape.get(1) : recipe.width(shape.get(2)));
    check(LOAD, given);
  }

  /**
   * Loads a model's folder, as the Hugging Face hub lays it out. It needs {@code tokenizer.json}
   * and an ONNX file, by default {@code onnx/model.onnx} or {@code model.onnx}. The pooling,
   * normalisation, length and prompts come from the files of sentence-transformers. Without those,
   * it takes the mean and normalises.
   *
   * @throws NoSuchFileException if a file is missing; the message says how to make it
   * @throws TensorFormatException if a file is broken, or the model is of another kind
   * @throws TensorOutOfMemoryException if the model does not fit the process limit
   */
  public static Embedder load(Path folder) throws IOException {
    return load(folder, EmbedOptions.defaults());
  }

  /** As {@link #load(Path)}, with options for every call. */
  public static Embedder load(Path folder, EmbedOptions options) throws IOException {
    Arguments.present(LOAD, "options", options);
    ModelFolder files = new ModelFolder(LOAD, folder);
    EmbeddingRecipe recipe = new EmbeddingRecipe();
    return assemble(
        recipe,
        options,
        () -> {
          recipe.read(files, options.pooling);
          return files.load(options.shared.modelFile(), "feature-extraction", OUTPUTS);
        });
  }

  /**
   * Loads an ONNX model and its {@code tokenizer.json} from streams, and leaves them open. Unless
   * the options say otherwise, it reads 512 tokens, takes the mean and normalises.
   */
  public static Embedder load(InputStream model, InputStream tokenizer, EmbedOptions options)
      throws IOException {
    Arguments.present(LOAD, "options", options).shared.requireNoFile(LOAD);
    return assemble(
        new EmbeddingRecipe(), options, () -> TextModel.load(LOAD, model, tokenizer, OUTPUTS));
  }

  private static Embedder assemble(
      EmbeddingRecipe recipe, EmbedOptions options, TensorScope.Task<TextModel, IOException> loader)
      throws IOException {
    TextModel model = null;
    try {
      model = loader.call();
      return new Embedder(model, recipe, options);
    } catch (Throwable failure) {
      recipe.holder.close();
      if (model != null) {
        model.close();
      }
      throw failure;
    }
  }

  /**
   * Returns {@code float32[texts, dimensions]} in the current scope, for documents or for texts
   * with no role. A text's vector does not depend on the others, but for rounding.
   *
   * @throws NullPointerException if a text is null; the message gives its position
   * @throws TensorOutOfMemoryException if the result, or the work on one text, does not fit
   * @throws TensorInterruptedException if the thread is interrupted
   */
  public Tensor embed(List<String> texts) {
    return embed(texts, EmbedOptions.defaults());
  }

  /** As {@link #embed(List)}, with options for this call. */
  public Tensor embed(List<String> texts, EmbedOptions options) {
    EmbedOptions all = check(EMBED, options);
    return new Call(EMBED, all, all.documentPrefix).run(texts, dimensions(all));
  }

  /** As {@link #embed(List)}, for what is searched for. Some models have a prefix for that. */
  public Tensor embedQueries(List<String> texts) {
    return embedQueries(texts, EmbedOptions.defaults());
  }

  /** As {@link #embedQueries(List)}, with options for this call. */
  public Tensor embedQueries(List<String> texts, EmbedOptions options) {
    EmbedOptions all = check(EMBED_QUERIES, options);
    return new Call(EMBED_QUERIES, all, all.queryPrefix).run(texts, dimensions(all));
  }

  /** Returns the options that hold once {@code given} are applied. */
  private EmbedOptions check(String op, EmbedOptions given) {
    EmbedOptions all = options.overriddenBy(Arguments.present(op, "options", given));
    options.shared.requireSameFile(op, given.shared);
    model.maxLength(op, all.shared);
    if (dimensions(all) > fullDimensions) {
      throw new IllegalArgumentException(
          "%s: %d dimensions are asked for, but %s has %d"
              .formatted(op, dimensions(all), model.name, fullDimensions));
    } else if (isPooled && given.pooling != null) {
      throw new IllegalArgumentException(
          op
              + ": the pooling cannot be chosen, since the network of "
              + model.name
              + " does its own");
    }
    return all;
  }

  private int dimensions(EmbedOptions all) {
    return SharedOptions.latest(fullDimensions, all.dimensions);
  }

  /** Returns the length of a vector. */
  public int dimensions() {
    return dimensions(options);
  }

  /** Returns the most tokens that it reads at once, special ones included. */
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
    return model.usedBytes() + recipe.holder.usedBytes();
  }

  /**
   * Frees the model. Results stay valid, and a call in progress ends with a {@link
   * TensorClosedException} after its present batch. Closing again does nothing.
   */
  @Override
  public void close() {
    model.close();
    recipe.holder.close();
  }

  @Override
  public String toString() {
    return "embedder " + name() + " of " + dimensions() + " dimensions";
  }

  private final class Call extends BatchedCall {
    private final EmbedOptions options;
    private final String prefix;

    /** How many tokens at the start are left out of the pooling. */
    private final long skipped;

    Call(String op, EmbedOptions options, String prefix) {
      super(op, model, options.shared);
      this.options = options;
      this.prefix = prefix;
      int[] sources = prefix.isEmpty() ? new int[0] : model.tokenizer.encode(prefix).textIndices();
      if (sources.length >= maxLength) {
        throw new IllegalArgumentException(
            op + ": the prefix leaves no room for a text in " + maxLength + " tokens");
      }
      int last = IntStream.range(0, sources.length).filter(i -> sources[i] >= 0).max().orElse(-1);
      skipped = recipe.poolsPrefix ? 0 : last + 1;
    }

    @Override
    Tensor[] encode(String place, String text) {
      return parts(place, prefix, text, null);
    }

    @Override
    Tensor reduce(Tensor output, long length) {
      if (isPooled) {
        return output;
      } else if (length == 0) {
        return Tensor.zeros(FLOAT32, output.shape().get(1));
      }
      return options.pooling.apply(
          output.slice(Index.range(Math.min(skipped, length - 1), length)));
    }

    @Override
    Tensor merge(Tensor parts, Tensor lengths) {
      return lengths.divide(lengths.sum()).matmul(parts);
    }

    @Override
    Tensor finish(Tensor rows) {
      Tensor whole = isPooled ? rows : recipe.project(rows);
      Tensor kept = whole.slice(Index.all(), Index.until(dimensions(options)));
      return options.normalizes
          ? kept.divide(kept.vectorNorm(Axes.of(1).keepDims()).maximum(LEAST_NORM))
          : kept;
    }
  }
}
