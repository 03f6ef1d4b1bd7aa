package io.tensorscope.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

class NativeCacheTest {
  private static final String CONTENT = "the real library";
  private static final String FORGERY = "a forged library";

  @TempDir Path parent;
  private Path source;
  private PrivateFolder folder;
  private NativeCache cache;

  @BeforeEach
  void makeCache() throws IOException {
    source = Files.writeString(parent.resolve("source"), CONTENT);
    folder = PrivateFolder.in(parent, false, Set.of());
    cache = new NativeCache(folder, NativeLibrary.at(source));
  }

  @Test
  void aCopyIsReusedWithoutReadingTheSource() throws IOException {
    Path first = cache.copy(0);
    Files.delete(source);

    assertThat(cache.copy(0)).isEqualTo(first).hasContent(CONTENT);
    assertThat(folder.path().toFile().list()).hasSize(1);
  }

  @Test
  void eachNumberAndEachContentHasItsOwnCopy() throws IOException {
    Path first = cache.copy(0);
    Path second = cache.copy(1);
    Path other = Files.writeString(parent.resolve("other"), FORGERY);

    assertThat(new NativeCache(folder, NativeLibrary.at(other)).copy(0)).hasContent(FORGERY);
    assertThat(first).hasContent(CONTENT);
    assertThat(second).isNotEqualTo(first).hasContent(CONTENT);
  }

  @Test
  void aTruncatedCopyIsReplaced() throws IOException {
    Files.writeString(cache.copy(0), "the");

    assertThat(cache.copy(0)).hasContent(CONTENT);
  }

  @Test
  void aSourceOfTheWrongSizeLeavesNothing() throws IOException {
    Files.writeString(source, CONTENT + "!");

    assertThatIOException().isThrownBy(() -> cache.copy(0)).withMessageContaining("17 bytes");
    assertThat(folder.path()).isEmptyDirectory();
  }

  @Test
  void anInterruptedThreadCanUnpack() throws IOException {
    Path copy;
    Thread.currentThread().interrupt();
    try {
      copy = cache.copy(0);
    } finally {
      assertThat(Thread.interrupted()).isTrue();
    }
    assertThat(copy).hasContent(CONTENT);
  }

  @Test
  void onlyOldFilesOfOtherVersionsAreDeleted() throws IOException {
    FileTime longAgo = FileTime.from(Instant.now().minus(Duration.ofDays(30)));
    Path oldCopy = Files.setLastModifiedTime(cache.copy(0), longAgo);
    Path oldOther = Files.setLastModifiedTime(folder.newFile(), longAgo);
    Path recentOther = folder.newFile();

    cache.copy(1);

    assertThat(oldCopy).exists();
    assertThat(recentOther).exists();
    assertThat(oldOther).doesNotExist();
  }

  @Nested
  @DisabledOnOs(value = OS.WINDOWS, disabledReason = "it trusts the access list of the profile")
  class AmongOtherUsers {
    @Test
    void folderAndCopyAreTheOwnersAlone() throws IOException {
      var ownerOnly = PosixFilePermissions.fromString("rwx------");

      assertThat(Files.getPosixFilePermissions(folder.path())).isEqualTo(ownerOnly);
      assertThat(Files.getPosixFilePermissions(cache.copy(0))).isEqualTo(ownerOnly);
    }

    @Test
    void aCopyThatOthersCanWriteIsReplaced() throws IOException {
      chmod(Files.writeString(cache.copy(0), FORGERY), 0766);

      assertThat(cache.copy(0)).hasContent(CONTENT);
    }

    @Test
    void aCopyOfAnotherOwnerIsReplaced() throws IOException {
      giveAway(Files.writeString(cache.copy(0), FORGERY));

      assertThat(cache.copy(0)).hasContent(CONTENT);
    }

    @Test
    void aLinkInPlaceOfTheCopyIsReplaced() throws IOException {
      Path copy = cache.copy(0);
      Files.delete(copy);
      Files.createSymbolicLink(copy, Files.writeString(parent.resolve("other"), FORGERY));

      assertThat(cache.copy(0)).hasContent(CONTENT);
    }

    @Test
    void aFolderThatOthersCanWriteIsRefused() throws IOException {
      chmod(folder.path(), 0770);

      assertRefused(parent, true, "is not a folder that only");
    }

    @Test
    void aFolderOfAnotherOwnerIsRefused() throws IOException {
      giveAway(folder.path());

      assertRefused(parent, true, "is not a folder that only");
    }

    @Test
    void aLinkInPlaceOfTheFolderIsRefused() throws IOException {
      Files.createSymbolicLink(folder.path(), Files.move(folder.path(), parent.resolve("moved")));

      assertRefused(parent, true, "is not a folder that only");
    }

    @Test
    void anAncestorOfAnotherOwnerIsRefused() throws IOException {
      giveAway(parent);

      assertRefused(parent.resolve("below"), false, "belongs to another user");
    }

    @Test
    void anOpenAncestorNeedsTheStickyBitOrTheUsersWord() throws IOException {
      chmod(parent, 0777);
      assertRefused(parent.resolve("below"), false, "no sticky bit");
      assertThat(PrivateFolder.in(parent, true, Set.of()).path()).isEqualTo(folder.path());

      chmod(parent, 01777);
      assertThat(PrivateFolder.in(parent, false, Set.of()).path()).isEqualTo(folder.path());
    }

    @Test
    void aVolumeMayBeOpenButNoFolderInIt() throws IOException {
      Path volume = Files.createDirectory(parent.resolve("a volume")).toRealPath();
      String table =
          """
          1 0 0:40 / / ro,relatime - overlay overlay rw
          2 1 8:1 /pods/a/empty-dir/tmp %s rw,relatime - ext4 /dev/sda1 rw
          """;
      Set<String> volumes =
          MountPoints.parse(table.formatted(volume.toString().replace(" ", "\\040")));
      Path inner = Files.createDirectory(volume.resolve("inner"));
      chmod(volume, 02777);
      chmod(inner, 0755);

      assertThat(volumes).containsExactly(volume.toString());
      assertThat(PrivateFolder.in(volume, false, volumes).path()).hasParent(volume);
      assertThat(PrivateFolder.in(inner, false, volumes).path()).hasParent(inner);
      chmod(inner, 0777);
      assertThatIOException()
          .isThrownBy(() -> PrivateFolder.in(inner, false, volumes))
          .withMessageContaining("inner (no sticky bit)");
    }

    private void assertRefused(Path in, boolean trustParent, String reason) {
      assertThatIOException()
          .isThrownBy(() -> PrivateFolder.in(in, trustParent, Set.of()))
          .withMessageContaining(reason);
    }

    private void chmod(Path path, int mode) throws IOException {
      Files.setAttribute(path, "unix:mode", mode);
    }

    private void giveAway(Path path) throws IOException {
      assumeTrue(Files.getAttribute(source, "unix:uid").equals(0), "only root can change an owner");
      Files.setAttribute(path, "unix:uid", 54321);
    }
  }
}
