package io.tensorscope.text;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import io.tensorscope.NoLeaks;
import io.tensorscope.Shape;
import io.tensorscope.Tensor;
import io.tensorscope.TensorClosedException;
import io.tensorscope.TensorOutOfMemoryException;
import io.tensorscope.TensorScope;
import io.tensorscope.io.TensorFormatException;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Real files are checked against Python by {@code ./dev text}. */
@ExtendWith(NoLeaks.class)
class TokenizerTest {
  private static final EncodeOptions DEFAULTS = EncodeOptions.defaults();

  private static Tokenizer load() throws IOException {
    try (InputStream stream = TinyFolder.tokenizer()) {
      return Tokenizer.load(stream);
    }
  }

  @Test
  void itPadsAndTruncatesOnlyWhenAsked() throws IOException {
    try (Tokenizer tokenizer = load()) {
      assertThat(tokenizer.encode("a bs c").ids()).containsExactly(7, 1, 2, 4, 3, 0);
      assertThat(tokenizer.encode("a bs c", DEFAULTS.maxLength(4)).ids())
          .containsExactly(7, 1, 2, 0);
      assertThat(tokenizer.encode("a bs", DEFAULTS.withoutSpecialTokens()).ids())
          .containsExactly(1, 2, 4);
      assertThat(tokenizer.countTokens("a bs c")).isEqualTo(4);
      assertThatIllegalArgumentException()
          .isThrownBy(() -> tokenizer.encode("a", DEFAULTS.maxLength(2)))
          .withMessageContaining("2 special tokens");
    }
  }

  @Test
  void offsetsAreIndicesOfTheJavaString() throws IOException {
    try (Tokenizer tokenizer = load()) {
      Encoding pair = tokenizer.encodePair("😀 és", "\ud83d \0 a");
      assertThat(pair.ids()).containsExactly(7, 6, 5, 4, 0, 8, 8, 1, 0);
      assertThat(pair.starts()).containsExactly(0, 0, 3, 4, 0, 0, 2, 4, 0);
      assertThat(pair.ends()).containsExactly(0, 2, 4, 5, 0, 1, 3, 5, 0);
      assertThat(pair.typeIds()).containsExactly(0, 0, 0, 0, 0, 1, 1, 1, 1);
      assertThat(pair.textIndices()).containsExactly(-1, 0, 0, 0, -1, 1, 1, 1, -1);
    }
  }

  @Test
  void aBatchIsPaddedAndBelongsToTheCurrentScope() throws IOException {
    try (Tokenizer tokenizer = load();
        TensorScope scope = TensorScope.open()) {
      TokenBatch right = tokenizer.encodeBatch(List.of("a b", ""));
      assertThat(right.ids().toLongArray()).containsExactly(7, 1, 2, 0, 7, 0, 9, 9);
      assertThat(right.attentionMask().toLongArray()).containsExactly(1, 1, 1, 1, 1, 1, 0, 0);
      TokenBatch left =
          tokenizer.encodePairs(List.of("a"), List.of("b"), DEFAULTS.padTo(6).padLeft());
      assertThat(left.ids().toLongArray()).containsExactly(9, 7, 1, 0, 2, 0);
      assertThat(left.typeIds().toLongArray()).containsExactly(0, 0, 0, 0, 1, 1);
      assertThat(tokenizer.encodeBatch(List.of()).ids().shape()).isEqualTo(Shape.of(0, 0));
      assertThatNullPointerException()
          .isThrownBy(() -> tokenizer.encodeBatch(Arrays.asList("a", null)))
          .withMessage("Tokenizer.encodeBatch: texts[1] is null");
    }
  }

  @Test
  void aLargeBatchCostsLittleMoreThanItsResult() throws IOException {
    try (Tokenizer tokenizer = load();
        TensorScope scope = TensorScope.open("request", 2 << 20)) {
      Tensor ids = tokenizer.encodeBatch(Collections.nCopies(10_000, "b")).ids();
      assertThat(ids.sum(0).toLongArray()).containsExactly(70_000, 20_000, 0);
    }
  }

  @Test
  void idsAreDecodedAndLookedUp() throws IOException {
    try (Tokenizer tokenizer = load()) {
      assertThat(tokenizer.decode(new int[] {7, 6, 2, 4, 0})).isEqualTo("😀 bs");
      assertThat(tokenizer.decodeWithSpecialTokens(new int[] {7, 1})).isEqualTo("[CLS] a");
      assertThat(tokenizer.id("##s")).hasValue(4);
      assertThat(tokenizer.id("z")).isEmpty();
      assertThat(tokenizer.token(5)).hasValue("é");
      assertThat(tokenizer.token(-1)).isEmpty();
      assertThatIllegalArgumentException()
          .isThrownBy(() -> tokenizer.decode(new int[] {1, 10}))
          .withMessageContaining("ids[1] is 10");
    }
  }

  @Test
  void aLongTextCostsWhatIsKeptOfIt() throws IOException {
    String huge = "a b ".repeat(25_000_000);
    try (Tokenizer tokenizer = load();
        TensorScope scope = TensorScope.open("request", 4 << 20)) {
      assertThat(tokenizer.encode(huge, DEFAULTS.maxLength(100)).length()).isEqualTo(100);
      assertThat(tokenizer.countTokens(huge.substring(0, 600_000))).isEqualTo(300_000);
      assertThatExceptionOfType(TensorOutOfMemoryException.class)
          .isThrownBy(() -> tokenizer.encode(huge));
      assertThat(scope.usedBytes()).isZero();
    }
  }

  @Test
  void itsTablesAreItsOwnAndServeManyThreads() throws IOException {
    Tokenizer tokenizer;
    try (TensorScope loader = TensorScope.open("loader", 1)) {
      tokenizer = load();
    }
    assertThat(tokenizer.usedBytes()).isPositive();
    assertThat(IntStream.range(0, 300).parallel())
        .allMatch(n -> tokenizer.countTokens("a ".repeat(n)) == n);
    tokenizer.close();
    assertThatExceptionOfType(TensorClosedException.class)
        .isThrownBy(() -> tokenizer.countTokens("a"))
        .withMessage("Tokenizer.countTokens: the tokenizer from the stream is closed");
  }

  @Test
  void aBadFileIsNamed(@TempDir Path folder) throws IOException {
    assertThatExceptionOfType(NoSuchFileException.class).isThrownBy(() -> Tokenizer.load(folder));
    Path file = Files.writeString(folder.resolve("tokenizer.json"), "{\"model\": ");
    assertThatExceptionOfType(TensorFormatException.class)
        .isThrownBy(() -> Tokenizer.load(folder))
        .withMessageStartingWith(file + ": the JSON ends");
    try (RandomAccessFile sparse = new RandomAccessFile(file.toFile(), "rw")) {
      sparse.setLength(129 << 20);
    }
    assertThatExceptionOfType(TensorFormatException.class)
        .isThrownBy(() -> Tokenizer.load(file))
        .withMessageContaining("over 128 MiB");
  }
}
