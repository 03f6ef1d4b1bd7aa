package io.tensorscope.internal;

import java.io.File;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.nio.file.attribute.UserPrincipal;
import java.util.Map;
import java.util.Set;

/** A folder that no other user can write to, or swap for another. */
final class PrivateFolder {
  private static final int TYPE_BITS = 0170000;
  private static final int DIRECTORY = 0040000;
  private static final int REGULAR_FILE = 0100000;
  private static final int STICKY = 01000;
  private static final int WRITABLE_BY_OTHERS = 0022;

  private final Path path;

  /** Null on Windows, where the parent's access list is inherited and trusted. */
  private final UserPrincipal user;

  private PrivateFolder(Path path, UserPrincipal user) {
    this.path = path;
    this.user = user;
  }

  /**
   * Finds or makes this user's folder in {@code parent}.
   *
   * @param trustParent whether the user vouches for the parent
   * @param volumes the folders on the way that may be open to all
   * @throws IOException if that fails or the folder would not be private
   */
  static PrivateFolder in(Path parent, boolean trustParent, Set<String> volumes)
      throws IOException {
    if (Platform.isWindows()) {
      return new PrivateFolder(Files.createDirectories(parent.resolve("tensorscope-native")), null);
    }
    UserPrincipal user = currentUser();
    if (!parent.toFile().isDirectory()) {
      Files.createDirectories(parent, ownerOnly());
    }
    Path realParent = parent.toRealPath();
    if (!trustParent) {
      checkAncestors(realParent, user, volumes);
    }
    Path path = realParent.resolve("tensorscope-" + user.getName());
    if (!path.toFile().isDirectory()) {
      Files.createDirectories(path, ownerOnly());
    }
    if (!Status.of(path).isPrivate(DIRECTORY, user)) {
      throw new IOException(path + " is not a folder that only " + user.getName() + " can change");
    }
    return new PrivateFolder(path, user);
  }

  Path path() {
    return path;
  }

  /** Whether an existing file is a plain one that only this user can have written. */
  boolean isPrivateFile(Path file) throws IOException {
    return user == null || Status.of(file).isPrivate(REGULAR_FILE, user);
  }

  /** Makes an empty private file. Files.createTempFile would first seed a SecureRandom, slowly. */
  Path newFile() throws IOException {
    for (long number = System.nanoTime(); ; number++) {
      Path file = path.resolve(Long.toHexString(number) + ".partial");
      try {
        return user == null ? Files.createFile(file) : Files.createFile(file, ownerOnly());
      } catch (FileAlreadyExistsException e) {
        // Another process read the same time; take the next number.
      }
    }
  }

  /** Whoever can rename a folder on the way could swap the library between check and load. */
  private static void checkAncestors(Path folder, UserPrincipal user, Set<String> volumes)
      throws IOException {
    // Not simply uid 0: inside a user namespace the system's folders have another owner.
    UserPrincipal administrator = Files.getOwner(folder.getRoot());
    for (Path step = folder; step != null; step = step.getParent()) {
      Status status = Status.of(step);
      if (!status.owner.equals(user) && !status.owner.equals(administrator)) {
        throw new IOException(step + " belongs to another user, " + status.owner.getName());
      }
      boolean isOpen = (status.mode & WRITABLE_BY_OTHERS) != 0 && (status.mode & STICKY) == 0;
      if (isOpen && !volumes.contains(step.toString())) {
        throw new IOException("other users can replace what is in " + step + " (no sticky bit)");
      }
    }
  }

  private static UserPrincipal currentUser() throws IOException {
    // This also serves the nameless user that a container may run as.
    File process = new File("/proc/self");
    if (process.exists()) {
      return Files.getOwner(process.toPath());
    }
    return process
        .toPath()
        .getFileSystem()
        .getUserPrincipalLookupService()
        .lookupPrincipalByName(System.getProperty("user.name"));
  }

  private static FileAttribute<?> ownerOnly() {
    return PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------"));
  }

  private record Status(int mode, UserPrincipal owner) {
    static Status of(Path path) throws IOException {
      Map<String, Object> status =
          Files.readAttributes(path, "unix:mode,owner", LinkOption.NOFOLLOW_LINKS);
      return new Status((Integer) status.get("mode"), (UserPrincipal) status.get("owner"));
    }

    boolean isPrivate(int type, UserPrincipal user) {
      return (mode & TYPE_BITS) == type && (mode & WRITABLE_BY_OTHERS) == 0 && owner.equals(user);
    }
  }
}
