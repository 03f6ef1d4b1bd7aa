package io.tensorscope.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SettingsTest {
  @ParameterizedTest
  @CsvSource({
    "0, 0",
    "4096, 4096",
    "512m, 536870912",
    "512M, 536870912",
    "512Mi, 536870912",
    "' 2g ', 2147483648",
    "1.5 GiB, 1610612736",
    "64kb, 65536",
    "1t, 1099511627776"
  })
  void aLimitIsReadAsPeopleWriteIt(String text, long bytes) {
    assertThat(Settings.parseLimit(text)).isEqualTo(bytes);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "-1", "1.000", "1,5g", "50%", "g", "2x", "99999999999t"})
  void anUnreadableLimitNamesTheProperty(String text) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Settings.parseLimit(text))
        .withMessageStartingWith("tensorscope.memory.limit is \"" + text + "\"");
  }
}
