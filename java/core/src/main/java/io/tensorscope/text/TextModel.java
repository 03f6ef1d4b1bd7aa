package io.tensorscope.text;

import static io.tensorscope.DType.FLOAT32;

import io.tensorscope.DType;
import io.tensorscope.Index;
import io.tensorscope.Shape;
import io.tensorscope.Tensor;
import io.tensorscope.TensorClosedException;
import io.tensorscope.TensorScope;
import io.tensorscope.internal.Arguments;
import io.tensorscope.io.TensorFormatException;
import io.tensorscope.onnx.LoadOptions;
import io.tensorscope.onnx.OnnxModel;
import io.tensorscope.onnx.RunOptions;
import io.tensorscope.onnx.TensorSpec;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A tokenizer and a network, and how the one's tokens are fed to the other. */
final class TextModel {
  /** BERT's, for a model that states none. */
  static final int USUAL_LENGTH = 512;

  static final LoadOptions LOAD_OPTIONS = LoadOptions.defaults().freezeInitializers();

  /** More than rounding explains, as a share of the largest value. */
  private static final double BATCH_TOLERANCE = 2e-5;

  /** The most tokens that are read by default, and the most that can be. */
  record Lengths(int usual, int longest) {}

  final String name;
  final Tokenizer tokenizer;

  /** The shape of the output for one text: {@code [1, tokens, width]} or {@code [1, width]}. */
  final Shape outputShape;

  /** Whether a text's result is the same in any batch. */
  final boolean takesBatches;

  private final OnnxModel network;
  private final String output;
  private final Lengths lengths;

  /** The number of tokens that the network insists on, or 0. */
  private final int fixedLength;

  private TextModel(
      String name, Tokenizer tokenizer, OnnxModel network, Lengths lengths, List<String> outputs)
      throws TensorFormatException {
    this.name = name;
    this.tokenizer = tokenizer;
    this.network = network;
    List<String> names = network.outputNames();
    output = outputs.stream().filter(names::contains).findFirst().orElse(names.get(0));
    TensorSpec ids =
        network.inputs().stream()
            .filter(input -> input.name().equals("input_ids") && input.rank().orElse(2) == 2)
            .findFirst()
            .orElseThrow(() -> fault("it has no input_ids[texts, tokens]"));
    fixedLength = ids.rank().isEmpty() ? 0 : (int) ids.length(1).orElse(0);
    this.lengths =
        fixedLength == 0 ? lengths : new Lengths(Math.min(lengths.usual, fixedLength), fixedLength);

    try (TensorScope trial = TensorScope.create("trial of " + name)) {
      Tensor shorter = trial.callInside(() -> tokens("A trial."));
      Tensor alone = trial.callInside(() -> run(List.of(shorter)));
      outputShape = alone.shape();
      takesBatches = trial.callInside(() -> isSameInBatch(shorter, alone));
    } catch (IllegalArgumentException | IndexOutOfBoundsException unsuited) {
      throw fault("it does not run on its tokenizer's output (" + unsuited.getMessage() + ")");
    }
  }

  /**
   * Loads both parts, or leaves neither behind. The first of {@code outputs} that exists is used.
   */
  static TextModel load(
      String name,
      TensorScope.Task<Tokenizer, IOException> tokenizerLoader,
      TensorScope.Task<OnnxModel, IOException> networkLoader,
      Lengths lengths,
      List<String> outputs)
      throws IOException {
    Tokenizer tokenizer = tokenizerLoader.call();
    OnnxModel network = null;
    try {
      network = networkLoader.call();
      return new TextModel(name, tokenizer, network, lengths, outputs);
    } catch (Throwable failure) {
      tokenizer.close();
      if (network != null) {
        network.close();
      }
      throw failure;
    }
  }

  static TextModel load(String op, InputStream model, InputStream tokenizer, List<String> outputs)
      throws IOException {
    Arguments.present(op, "model", model);
    Arguments.present(op, "tokenizer", tokenizer);
    return load(
        "model from a stream",
        () -> Tokenizer.load(tokenizer),
        () -> OnnxModel.load(model, LOAD_OPTIONS),
        new Lengths(USUAL_LENGTH, Integer.MAX_VALUE),
        outputs);
  }

  private Tensor tokens(String text) {
    return tokenizer.parts("load", "", text, null, lengths.usual, LongTexts.TRUNCATE)[0];
  }

  /**
   * A dynamically quantised network scales a whole batch by its extremes, and some exports have no
   * mask or take one row only.
   */
  private boolean isSameInBatch(Tensor shorter, Tensor alone) {
    if (!network.inputNames().contains("attention_mask")) {
      return false;
    }
    Tensor together;
    try {
      together = run(List.of(shorter, tokens("Another trial, which has 2 or 3 more words!")));
    } catch (IllegalArgumentException oneRowOnly) {
      return false;
    }
    Index[] start =
        Stream.generate(() -> Index.at(0))
            .limit(Math.max(1, alone.rank() - 1))
            .toArray(Index[]::new);
    Tensor expected = alone.slice(start);
    double error = together.slice(start).subtract(expected).abs().max().getDouble();
    return error <= BATCH_TOLERANCE * Math.max(1, expected.abs().max().getDouble());
  }

  /** The most tokens to read at once, under {@code shared}. */
  int maxLength(String op, SharedOptions shared) {
    int length = SharedOptions.latest(lengths.usual, shared.maxLength());
    if (length > lengths.longest) {
      throw new IllegalArgumentException(
          "%s: maxLength is %d, but %s takes at most %d tokens"
              .formatted(op, length, name, lengths.longest));
    }
    return length;
  }

  /** The network's output for rows of ids and type ids, which are padded at their ends. */
  Tensor run(List<Tensor> rows) {
    // A tokenizer with no special tokens gives none for an empty text.
    TokenBatch batch = tokenizer.pad(rows.size(), rows::get, Math.max(fixedLength, 1), false);
    Map<String, Tensor> inputs = new HashMap<>();
    for (TensorSpec input : network.inputs()) {
      Tensor value = valueOf(input, batch);
      if (value != null) {
        inputs.put(input.name(), as(input.dtype(), value));
      }
    }
    return as(FLOAT32, network.run(inputs, RunOptions.defaults().outputs(output)).get(output));
  }

  private static Tensor valueOf(TensorSpec input, TokenBatch batch) {
    Shape shape = batch.ids().shape();
    if (input.name().startsWith("past_key_values") && input.rank().orElse(0) == 4) {
      long heads = input.length(1).orElse(1);
      return Tensor.zeros(input.dtype(), shape.get(0), heads, 0, input.length(3).orElse(1));
    }
    return switch (input.name()) {
      case "input_ids" -> batch.ids();
      case "attention_mask" -> batch.attentionMask();
      case "token_type_ids" -> batch.typeIds();
      case "position_ids" -> Tensor.arange(shape.get(1)).broadcastTo(shape);
      default -> null;
    };
  }

  private static Tensor as(DType dtype, Tensor tensor) {
    return tensor.dtype() == dtype ? tensor : tensor.astype(dtype);
  }

  TensorFormatException fault(String cause) {
    return new TensorFormatException(
        "%s: %s; it takes %s and gives %s"
            .formatted(name, cause, network.inputs(), network.outputs()));
  }

  void requireOpen(String op) {
    if (isClosed()) {
      throw new TensorClosedException(op + ": " + name + " is closed");
    }
  }

  long usedBytes() {
    return tokenizer.usedBytes() + network.usedBytes();
  }

  boolean isClosed() {
    return network.isClosed();
  }

  void close() {
    network.close();
    tokenizer.close();
  }
}
