package io.tensorscope.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A model's folder, made of the test resources. {@code make_models.py} says what they compute. */
record TinyFolder(Path root) {
  static InputStream tokenizer() {
    return TinyFolder.class.getResourceAsStream("tokenizer.json");
  }

  static InputStream network(String name) {
    return TinyFolder.class.getResourceAsStream("../onnx/" + name + ".onnx");
  }

  TinyFolder withNetwork(String name, String file) throws IOException {
    return with("tokenizer.json", tokenizer()).with(file, network(name));
  }

  /** Writes JSON in which {@code '} stands for a quotation mark. */
  TinyFolder with(String file, String json) throws IOException {
    return with(file, new ByteArrayInputStream(json.replace('\'', '"').getBytes(UTF_8)));
  }

  private TinyFolder with(String file, InputStream content) throws IOException {
    try (content) {
      Files.createDirectories(root.resolve(file).getParent());
      Files.write(root.resolve(file), content.readAllBytes());
    }
    return this;
  }

  TinyFolder withModules(String... kinds) throws IOException {
    String steps =
        Stream.of(kinds)
            .map(it -> ", {'path': '%s', 'type': 'a.b.%s'}".formatted(it, it))
            .collect(Collectors.joining());
    return with("modules.json", "[{'path': '', 'type': 'Transformer'}" + steps + "]");
  }
}
