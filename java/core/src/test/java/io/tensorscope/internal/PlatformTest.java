package io.tensorscope.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PlatformTest {
  @ParameterizedTest
  @CsvSource({
    "Linux, amd64, linux, x86_64",
    "Linux, aarch64, linux, aarch64",
    "Mac OS X, x86_64, macos, x86_64",
    "Mac OS X, arm64, macos, aarch64",
    "Windows Server 2022, amd64, windows, x86_64",
    "FreeBSD, riscv64, freebsd, riscv64"
  })
  void namesAreNormalised(String osName, String osArch, String system, String processor) {
    assertThat(Platform.system(osName)).isEqualTo(system);
    assertThat(Platform.processor(osArch)).isEqualTo(processor);
  }

  @Test
  void theBuildBundlesThisPlatformWithItsTrueChecksum(@TempDir Path folder) throws IOException {
    NativeLibrary bundled = NativeLibrary.bundled(Platform.current());
    Path file = folder.resolve("library");
    try (InputStream in = bundled.open()) {
      Files.copy(in, file);
    }

    assertThat(bundled.hash()).isEqualTo(NativeLibrary.at(file).hash());
    assertThat(bundled.size()).isEqualTo(Files.size(file));
  }
}
