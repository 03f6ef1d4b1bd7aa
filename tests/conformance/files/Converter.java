import static java.nio.charset.StandardCharsets.UTF_8;

import io.tensorscope.Tensor;
import io.tensorscope.TensorMemory;
import io.tensorscope.TensorScope;
import io.tensorscope.io.Npy;
import io.tensorscope.io.Npz;
import io.tensorscope.io.SafeTensors;
import io.tensorscope.io.TensorFormatException;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Converts files for {@code round_trips.py}. Each line of input has, between tabs, a way to load, a
 * source, a target, and a slice to take of each tensor. The answer is {@code ok} or the exception.
 */
final class Converter {
  private Converter() {}

  public static void main(String[] args) throws IOException {
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line = requests.readLine(); line != null; line = requests.readLine()) {
      String[] words = line.split("\t", -1);
      String answer = "ok";
      try (TensorScope scope = TensorScope.open()) {
        Path source = Path.of(words[1]);
        Map<String, Tensor> tensors = new LinkedHashMap<>(load(words[0], source));
        if (!words[3].isEmpty()) {
          tensors.replaceAll((name, tensor) -> tensor.slice(words[3]));
        }
        save(
            Path.of(words[2]),
            tensors,
            isWeights(source) ? SafeTensors.metadata(source) : Map.of());
      } catch (IOException | RuntimeException failure) {
        answer = failure.toString().replace('\n', ' ');
      }
      System.out.println(TensorMemory.usedBytes() == 0 ? answer : "memory is still charged");
    }
  }

  private static Map<String, Tensor> load(String way, Path path) throws IOException {
    try (InputStream stream = Files.newInputStream(path)) {
      if (has(path, ".npy")) {
        return switch (way) {
          case "map" -> Map.of("x", Npy.map(path));
          case "stream" -> Map.of("x", Npy.read(stream));
          default -> Map.of("x", Npy.read(path));
        };
      }
      boolean weights = isWeights(path);
      return switch (way) {
        case "map" -> weights ? SafeTensors.map(path) : Npz.map(path);
        case "stream" -> weights ? SafeTensors.read(stream) : Npz.read(stream);
        case "what can be read" -> readable(path);
        case "by name" -> oneByOne(path, weights);
        default -> weights ? SafeTensors.read(path) : Npz.read(path);
      };
    }
  }

  private static Map<String, Tensor> oneByOne(Path path, boolean weights) throws IOException {
    Map<String, Tensor> tensors = new LinkedHashMap<>();
    for (String name : (weights ? SafeTensors.list(path) : Npz.list(path)).keySet()) {
      tensors.put(name, weights ? SafeTensors.read(path, name) : Npz.read(path, name));
    }
    return tensors;
  }

  private static Map<String, Tensor> readable(Path path) throws IOException {
    Map<String, Tensor> tensors = new LinkedHashMap<>();
    for (String name : Npz.names(path)) {
      try {
        tensors.put(name, Npz.read(path, name));
      } catch (TensorFormatException noTensor) {
        continue;
      }
    }
    return tensors;
  }

  private static void save(Path path, Map<String, Tensor> tensors, Map<String, String> metadata)
      throws IOException {
    if (has(path, ".npy")) {
      Npy.write(path, tensors.get("x"));
    } else if (has(path, ".deflated.npz")) {
      Npz.writeCompressed(path, tensors);
    } else if (has(path, ".npz")) {
      Npz.write(path, tensors);
    } else {
      SafeTensors.write(path, tensors, metadata);
    }
  }

  private static boolean isWeights(Path path) {
    return has(path, ".safetensors") || has(path, ".json");
  }

  private static boolean has(Path path, String suffix) {
    return path.toString().endsWith(suffix);
  }
}
