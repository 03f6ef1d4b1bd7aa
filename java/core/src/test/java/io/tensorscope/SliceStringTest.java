package io.tensorscope;

import static io.tensorscope.DType.INT64;
import static io.tensorscope.DType.INT8;
import static io.tensorscope.Expectations.expect;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@ExtendWith(NoLeaks.class)
class SliceStringTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          1:,::-1                           | [1:, ::-1]
          '  1 : 3 ,  : : 2 '               | [1:3, ::2]
          0,                                | [0]
          ''                                | []
          +1, - 2, -0, 007                  | [1, -2, 0, 7]
          1_000:                            | [1000:]
          None:3:None, ::                   | [:3, :]
          None, np.newaxis, newaxis         | [None, None, None]
          ..., Ellipsis                     | [..., ...]
          -99999999999999999999:            | [-9223372036854775807:]
          '\t1,\r\n2\n'                     | [1, 2]
          \u2026,\u00a0\u22121\uff1a\uff0c2 | [..., -1:, 2]
          """)
  void itIsReadAsPeopleTypeIt(String typed, String terms) {
    assertThat(Arrays.toString(IndexParser.parse(typed))).isEqualTo(terms);
  }

  @Test
  void moreTextsThanAreRememberedKeepTheirMeanings() {
    for (int round = 0; round < 2000; round++) {
      String text = round % 1000 + ":";
      assertThat(Arrays.toString(IndexParser.parse(text))).isEqualTo("[" + text + "]");
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "1 2", "1..3", "1.0", "1e1", "0x1", "i", "end", "1;2", "1:2:3:4", "::0", "--1", "_1",
        "1__0", "2-1", "..", "True", "*", "(0", ":n"
      })
  void whatPythonWouldNotReadAsATermIsQuoted(String term) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Tensor.zeros(INT8, 3, 3).slice("0, " + term))
        .withMessageStartingWith("slice: cannot read \"" + term + "\" in \"0, " + term + "\"");
  }

  @ParameterizedTest
  @ValueSource(strings = {"[0, 2]", "[1:, ::-1]", "x[0]", ":, [0, 1]"})
  void bracketsAreNotGuessedAt(String index) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Tensor.zeros(INT8, 3, 3).slice(index))
        .withMessageContainingAll(index, "leave out the square brackets", "select");
  }

  @Test
  void anIndexThatDoesNotFitNamesTheValues() {
    Tensor x = Tensor.arange(6).reshape(2, 3);
    expect(x.slice("-1, ::-2"), INT64, 5, 3);
    assertThatThrownBy(() -> x.slice("0, -4"))
        .isInstanceOf(IndexOutOfBoundsException.class)
        .hasMessage("slice: index -4 is out of bounds for axis 1 of length 3");
    assertThatThrownBy(() -> x.slice("0, 0, 0"))
        .hasMessage("slice: 3 indices are too many for [2, 3]");
    assertThatThrownBy(() -> x.slice("..., ...")).hasMessageContaining("one ellipsis, not 2");
    assertThatThrownBy(() -> x.slice("0,,1")).hasMessageStartingWith("slice: cannot read \"\"");
    assertThatThrownBy(() -> x.slice("None,".repeat(63)))
        .hasMessageContainingAll("slice: ", "65", "64");
    assertThatThrownBy(() -> x.slice("9".repeat(10_001))).hasMessageContaining("limit of 10000");
  }
}
