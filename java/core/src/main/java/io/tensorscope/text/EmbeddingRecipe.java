package io.tensorscope.text;

import static io.tensorscope.DType.FLOAT32;

import io.tensorscope.Tensor;
import io.tensorscope.TensorScope;
import io.tensorscope.io.SafeTensors;
import io.tensorscope.io.TensorFormatException;
import io.tensorscope.nn.Nn;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;

/** What a sentence-transformers model does around its network, as its folder says. */
final class EmbeddingRecipe {
  private static final Map<String, Pooling> POOLINGS =
      Map.of(
          "mean", Pooling.MEAN,
          "mean_tokens", Pooling.MEAN,
          "cls", Pooling.CLS,
          "cls_token", Pooling.CLS,
          "lasttoken", Pooling.LAST_TOKEN,
          "max", Pooling.MAX,
          "max_tokens", Pooling.MAX);

  /** Older files have a flag for each of these, and newer ones a name or a list of names. */
  private static final List<String> POOLING_FLAGS =
      List.of(
          "cls_token",
          "mean_tokens",
          "max_tokens",
          "mean_sqrt_len_tokens",
          "weightedmean_tokens",
          "lasttoken");

  /** A linear layer after the pooling. */
  private record Dense(Tensor weight, Tensor bias, boolean hasTanh) {}

  /** Every option that has no other default. */
  EmbedOptions options =
      EmbedOptions.defaults()
          .pooling(Pooling.MEAN)
          .normalize(true)
          .queryPrefix("")
          .documentPrefix("");

  /** Whether the tokens of a prefix count in the pooling. */
  boolean poolsPrefix = true;

  private final List<Dense> layers = new ArrayList<>();

  /** Holds the layers' weights. */
  final TensorScope holder = TensorScope.create("embedder's dense layers");

  /**
   * Reads the folder's files. A pooling that is {@code chosen} replaces one that is unsupported.
   */
  void read(ModelFolder folder, Pooling chosen) throws IOException {
    SettingsFile model = folder.modelSettings();
    String usual = model.text("prompts/" + model.text("default_prompt_name").orElse("")).orElse("");
    options =
        options
            .queryPrefix(prompt(model, "query").orElse(usual))
            .documentPrefix(prompt(model, "document", "passage", "corpus").orElse(usual));
    OptionalInt dimensions = model.length("truncate_dim");
    if (dimensions.isPresent()) {
      options = options.dimensions(dimensions.getAsInt());
    }
    if (folder.modules.exists()) {
      options = options.normalize(false);
    }
    for (ModelFolder.Step step : folder.steps) {
      if (options.normalizes) {
        throw folder.modules.fault("a " + step.kind() + " module after Normalize is not supported");
      }
      switch (step.kind()) {
        case "Pooling" -> readPooling(settings(folder, step), chosen);
        case "Dense" -> layers.add(readDense(settings(folder, step), step.folder()));
        case "Normalize" -> options = options.normalize(true);
        case "Dropout" -> {}
        default ->
            throw folder.modules.fault(
                "its module \"" + step.kind() + "\" is not Pooling, Dense or Normalize");
      }
    }
  }

  /** A model is saved with an empty prompt for each role that it has none for. */
  private static Optional<String> prompt(SettingsFile model, String... names) throws IOException {
    for (String name : names) {
      Optional<String> prompt = model.text("prompts/" + name).filter(text -> !text.isEmpty());
      if (prompt.isPresent()) {
        return prompt;
      }
    }
    return Optional.empty();
  }

  private static SettingsFile settings(ModelFolder folder, ModelFolder.Step step)
      throws IOException {
    SettingsFile settings = folder.settings(step.folder(), "config.json");
    if (!settings.exists()) {
      throw new NoSuchFileException(
          step.folder().resolve("config.json").toString(), null, "modules.json calls for it");
    }
    return settings;
  }

  private void readPooling(SettingsFile settings, Pooling chosen) throws IOException {
    poolsPrefix = settings.flag("include_prompt", true);
    List<String> modes = new ArrayList<>();
    settings.text("pooling_mode/0", "pooling_mode").ifPresent(modes::add);
    settings.text("pooling_mode/1").ifPresent(modes::add);
    for (String mode : modes.isEmpty() ? POOLING_FLAGS : List.<String>of()) {
      if (settings.flag("pooling_mode_" + mode, false)) {
        modes.add(mode);
      }
    }
    if (modes.size() == 1 && POOLINGS.containsKey(modes.get(0))) {
      options = options.pooling(POOLINGS.get(modes.get(0)));
    } else if (!modes.isEmpty() && chosen == null) {
      throw settings.fault(
          "pooling by " + modes + " is not supported; the option pooling overrides it");
    }
  }

  private Dense readDense(SettingsFile settings, Path folder) throws IOException {
    String activation = settings.className("activation_function").orElse("Tanh");
    if (!activation.equals("Tanh") && !activation.equals("Identity")) {
      throw settings.fault("its activation is " + activation + ", not Tanh or Identity");
    }
    Path file = folder.resolve("model.safetensors");
    Map<String, Tensor> weights = new HashMap<>(holder.callInside(() -> SafeTensors.read(file)));
    Tensor weight = weights.remove("linear.weight");
    Tensor bias = weights.remove("linear.bias");
    if (weight == null || !weights.isEmpty() || settings.flag("use_residual", false)) {
      throw new TensorFormatException(file + ": it is not a plain linear layer");
    }
    return holder.callInside(
        () -> new Dense(asFloats(weight), asFloats(bias), activation.equals("Tanh")));
  }

  private static Tensor asFloats(Tensor stored) {
    try (stored) {
      return stored == null ? null : stored.astype(FLOAT32);
    }
  }

  /** Applies the dense layers to pooled rows. */
  Tensor project(Tensor pooled) {
    Tensor rows = pooled;
    for (Dense layer : layers) {
      rows = Nn.linear(rows, layer.weight, layer.bias);
      rows = layer.hasTanh ? rows.tanh() : rows;
    }
    return rows;
  }

  /** The width that {@link #project} gives. */
  long width(long pooledWidth) {
    return layers.isEmpty() ? pooledWidth : layers.get(layers.size() - 1).weight.shape().get(0);
  }
}
