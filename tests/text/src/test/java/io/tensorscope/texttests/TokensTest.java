package io.tensorscope.texttests;

import static org.assertj.core.api.Assertions.assertThat;

import io.tensorscope.TensorScope;
import io.tensorscope.text.EncodeOptions;
import io.tensorscope.text.Encoding;
import io.tensorscope.text.Tokenizer;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Beside Python's tokenizers. */
class TokensTest {
  record Case(
      List<String> texts,
      int maxLength,
      int[] ids,
      int[] typeIds,
      int[] starts,
      int[] ends,
      int[] textIndices,
      String decoded,
      String spelledOut) {}

  record Expected(List<Case> cases, int vocabularySize) {}

  @ParameterizedTest
  @ValueSource(strings = {"bert", "roberta", "xlm-r", "gpt-2", "t5", "smollm2"})
  void idsAndOffsetsArePythons(String name) throws IOException {
    Expected expected = Models.expected(name, Expected.class);
    assertThat(expected.cases).hasSizeGreaterThan(1000);
    try (Tokenizer tokenizer = Tokenizer.load(Models.folder(name))) {
      assertThat(tokenizer.vocabularySize()).isEqualTo(expected.vocabularySize);
      for (int i = 0; i < expected.cases.size(); i++) {
        Case wanted = expected.cases.get(i);
        EncodeOptions options = EncodeOptions.defaults().maxLength(wanted.maxLength);
        Encoding got =
            wanted.texts.size() == 1
                ? tokenizer.encode(wanted.texts.get(0), options)
                : tokenizer.encodePair(wanted.texts.get(0), wanted.texts.get(1), options);
        assertThat(got.ids()).as("ids of case %d", i).isEqualTo(wanted.ids);
        assertThat(got.typeIds()).as("types of case %d", i).isEqualTo(wanted.typeIds);
        assertThat(got.starts()).as("starts of case %d", i).isEqualTo(wanted.starts);
        assertThat(got.ends()).as("ends of case %d", i).isEqualTo(wanted.ends);
        assertThat(got.textIndices()).as("texts of case %d", i).isEqualTo(wanted.textIndices);
        assertThat(tokenizer.decode(got.ids())).isEqualTo(wanted.decoded);
        assertThat(tokenizer.decodeWithSpecialTokens(got.ids())).isEqualTo(wanted.spelledOut);
      }
      System.out.printf(
          "%s: %d cases agree; its tables take %.1f MiB%n",
          name, expected.cases.size(), tokenizer.usedBytes() / 0x1p20);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"bert", "gpt-2", "t5"})
  void aHugeTextIsTruncatedInLittleMemory(String name) throws IOException {
    String text = "Some more words. ".repeat(6_000_000);
    EncodeOptions options = EncodeOptions.defaults().maxLength(256);
    try (Tokenizer tokenizer = Tokenizer.load(Models.folder(name));
        TensorScope scope = TensorScope.open("request", 8 << 20)) {
      assertThat(tokenizer.encode(text, options).ids())
          .hasSize(256)
          .isEqualTo(tokenizer.encode(text.substring(0, 2000), options).ids());
    }
  }
}
