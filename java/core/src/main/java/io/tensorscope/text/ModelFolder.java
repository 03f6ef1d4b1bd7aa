package io.tensorscope.text;

import io.tensorscope.internal.Arguments;
import io.tensorscope.onnx.OnnxModel;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.Stream;

/** A model's folder, as the Hugging Face hub lays it out. */
final class ModelFolder {
  /** These count positions from after the padding id, so two of their table's rows are spare. */
  private static final Set<String> OFFSET_POSITIONS =
      Set.of("roberta", "xlm-roberta", "camembert", "mpnet");

  private static final int MAX_MODULES = 64;

  /** A step of a sentence-transformers model, such as {@code Pooling}, and its own folder. */
  record Step(String kind, Path folder) {}

  final Path root;

  /** The steps after the network. There are none without a {@code modules.json}. */
  final List<Step> steps = new ArrayList<>();

  final SettingsFile modules;

  private final String op;

  /** Where the network's own files are, which in the oldest layout is not the root. */
  private Path network;

  ModelFolder(String op, Path root) throws IOException {
    this.op = op;
    this.root = Arguments.present(op, "folder", root);
    if (!Files.isDirectory(root)) {
      String cause = Files.exists(root) ? "it is a file" : "there is no such folder";
      throw new NoSuchFileException(
          root.toString(), null, cause + "; give the folder that a model was downloaded to");
    }
    network = root;
    modules = settings(root, "modules.json");
    Path whole = root.toAbsolutePath().normalize();
    if (!modules.exists()
        && whole.endsWith("onnx")
        && Files.exists(whole.resolveSibling("modules.json"))) {
      throw new IllegalArgumentException(
          op
              + ": "
              + root
              + " is only a part of a model, whose settings are in "
              + whole.getParent()
              + "; load that");
    }
    for (int i = 0; modules.text(String.valueOf(i)).isPresent(); i++) {
      if (i == MAX_MODULES) {
        throw modules.fault("it lists more than " + MAX_MODULES + " modules");
      }
      String kind = modules.className(i + "/type").orElse("");
      Path folder = root.resolve(modules.text(i + "/path").orElse(""));
      // A model with code of its own names its first module as it likes.
      if (i == 0) {
        network = folder;
      } else {
        steps.add(new Step(kind, folder));
      }
    }
  }

  SettingsFile settings(Path folder, String name) throws IOException {
    return new SettingsFile(op, folder.resolve(name));
  }

  /** The settings of the network, for the transformers package. */
  SettingsFile networkSettings() throws IOException {
    return settings(network, "config.json");
  }

  /** The settings of the whole model, for the sentence-transformers package. */
  SettingsFile modelSettings() throws IOException {
    return settings(root, "config_sentence_transformers.json");
  }

  /** Loads the tokenizer and the network, which would be exported as {@code task}. */
  TextModel load(String modelFile, String task, List<String> outputs) throws IOException {
    Path onnx = modelFile != null ? root.resolve(modelFile) : findOnnx(task);
    Path tokenizer = network.resolve(Tokenizer.FILE_NAME);
    if (!Files.exists(tokenizer)) {
      tokenizer = onnx.resolveSibling(Tokenizer.FILE_NAME);
    }
    if (!Files.exists(tokenizer)) {
      throw missing("it has no " + Tokenizer.FILE_NAME, task);
    }
    SettingsFile sentence = settings(network, "sentence_bert_config.json");
    if (sentence.text("modality_config/message").isPresent()) {
      throw sentence.fault("it wraps each text in a chat template, which is not supported");
    }
    SettingsFile config = networkSettings();
    int spare = OFFSET_POSITIONS.contains(config.text("model_type").orElse("")) ? 2 : 0;
    OptionalInt positions = config.length("max_position_embeddings");
    int longest = positions.isPresent() ? positions.getAsInt() - spare : Integer.MAX_VALUE;
    SettingsFile tokens = settings(network, "tokenizer_config.json");
    if (tokens.text("truncation_side").orElse("right").equals("left")) {
      throw tokens.fault("a truncation_side of left is not supported");
    }
    int usual =
        tokens
            .length("model_max_length")
            .orElse(positions.isPresent() ? longest : TextModel.USUAL_LENGTH);
    usual = Math.min(sentence.length("max_seq_length").orElse(usual), longest);

    Path file = tokenizer;
    boolean lowersCase = sentence.flag("do_lower_case", false);
    return TextModel.load(
        String.valueOf(root.toAbsolutePath().normalize().getFileName()),
        () -> Tokenizer.load(op, file, lowersCase),
        () -> OnnxModel.load(onnx, TextModel.LOAD_OPTIONS),
        new TextModel.Lengths(usual, longest),
        outputs);
  }

  private Path findOnnx(String task) throws IOException {
    List<Path> found = new ArrayList<>();
    for (Path folder :
        Stream.of(network.resolve("onnx"), network, root.resolve("onnx"), root)
            .distinct()
            .toList()) {
      if (Files.exists(folder.resolve("model.onnx"))) {
        return folder.resolve("model.onnx");
      } else if (Files.isDirectory(folder)) {
        try (Stream<Path> files = Files.list(folder)) {
          files.filter(ModelFolder::isOnnx).sorted().forEach(found::add);
        }
      }
    }
    if (found.isEmpty()) {
      throw missing("it has no ONNX file", task);
    } else if (found.size() > 1) {
      throw new IllegalArgumentException(
          "%s: %s has no model.onnx; pick one of %s with the option modelFile"
              .formatted(op, root, found.stream().map(root::relativize).toList()));
    }
    return found.get(0);
  }

  /** macOS leaves a hidden twin beside each file that it copies to another file system. */
  private static boolean isOnnx(Path file) {
    String name = file.getFileName().toString();
    return name.endsWith(".onnx") && !name.startsWith(".");
  }

  private NoSuchFileException missing(String cause, String task) {
    String advice =
        """
        %s. Download the model's own, if it has one, or export the model:
          pip install "optimum-onnx[onnxruntime]"
          optimum-cli export onnx --library-name transformers --task %s --model "%s" "%s\"\
        """;
    return new NoSuchFileException(
        root.toString(), null, advice.formatted(cause, task, network, network.resolve("onnx")));
  }
}
