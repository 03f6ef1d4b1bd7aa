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
  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource({
    "Linux, amd64, linux-x86_64",
    "Linux, aarch64, linux-aarch64",
    "Mac OS X, x86_64, macos-x86_64",
    "Mac OS X, arm64, macos-aarch64",
    "Windows Server 2022, amd64, windows-x86_64",
    "FreeBSD, riscv64, freebsd-riscv64"
  })
  void namesAreNormalised(String osName, String osArch, String platform) {
    assertThat(Platform.of(osName, osArch, folder.toFile())).isEqualTo(platform);
  }

  @ParameterizedTest
  @CsvSource({"/lib/ld-musl-x86_64.so.1, linux-musl-x86_64", "/usr/lib/libc.so.6, linux-x86_64"})
  void muslCountsOnlyIfThisJvmRunsOnIt(String mapped, String platform) throws IOException {
    Files.createFile(Files.createDirectory(folder.resolve("lib")).resolve("ld-musl-x86_64.so.1"));
    Files.writeString(
        Files.createDirectories(folder.resolve("proc/self")).resolve("maps"),
        "7f3a1c000000-7f3a1c014000 r--p 00000000 00:2d 1042 " + mapped + "\n");

    assertThat(Platform.of("Linux", "amd64", folder.toFile())).isEqualTo(platform);
  }

  @Test
  void theBuildBundlesThisPlatformWithItsTrueChecksum() throws IOException {
    NativeLibrary bundled = NativeLibrary.bundled(Platform.current());
    Path file = folder.resolve("library");
    try (InputStream in = bundled.open()) {
      Files.copy(in, file);
    }

    assertThat(bundled.hash()).isEqualTo(NativeLibrary.at(file).hash());
    assertThat(bundled.size()).isEqualTo(Files.size(file));
  }
}
