package io.tensorscope.internal;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/**
 * Loads the native library, from the jar or from where {@code tensorscope.native.path} points.
 *
 * <p>That property names the library's file, a folder that holds it, or a folder to unpack it into.
 *
 * <p>This runs before a program's first result, so it and its helpers avoid lambdas, streams and
 * regular expressions, each of which costs a cold JVM milliseconds.
 */
public final class NativeLoader {
  private static final String PATH_PROPERTY = "tensorscope.native.path";

  private static boolean loaded;

  private NativeLoader() {}

  /**
   * Loads the library unless this class loader already has. A failure is not remembered: the next
   * call tries again and explains again. {@link Library} lets one thread in at a time.
   *
   * @throws UnsatisfiedLinkError with what was tried and what to do
   */
  public static void load() {
    if (loaded) {
      return;
    }
    try {
      String setting = System.getProperty(PATH_PROPERTY, "");
      if (setting.isEmpty()) {
        loadCopy(bundledLibrary(), usualFolders(), false);
      } else {
        loadFrom(new File(setting).getAbsoluteFile());
      }
    } catch (IllegalCallerException e) {
      Module module = NativeLoader.class.getModule();
      throw failure(
          "this JVM denies it native access.\n  Start Java with --enable-native-access="
              + (module.isNamed() ? module.getName() : "ALL-UNNAMED"),
          e);
    } catch (IOException e) {
      throw failure("it cannot be read: " + e, e);
    }
    loaded = true;
  }

  private static void loadFrom(File setting) throws IOException {
    File file = setting.isDirectory() ? new File(setting, NativeLibrary.fileName()) : setting;
    if (file.isFile()) {
      loadFile(file);
    } else if (setting.isDirectory()) {
      loadCopy(bundledLibrary(), List.of(setting.getPath()), true);
    } else {
      throw failure("-D" + PATH_PROPERTY + " names " + setting + ", which does not exist.", null);
    }
  }

  private static void loadFile(File file) throws IOException {
    try {
      if (link(file.getPath())) {
        return;
      }
    } catch (UnsatisfiedLinkError e) {
      throw failure(
          "-D" + PATH_PROPERTY + " names a file that does not load: " + e.getMessage(), e);
    }
    loadCopy(NativeLibrary.at(file.toPath()), usualFolders(), false);
  }

  private static NativeLibrary bundledLibrary() throws IOException {
    String platform = Platform.current();
    NativeLibrary library = NativeLibrary.bundled(platform);
    if (library == null) {
      throw failure(
          "this jar has none for "
              + platform
              + ".\n  Build one on this platform with `cargo build --release -p tensorscope-jni` in"
              + " TensorScope's sources, and name its file with -D"
              + PATH_PROPERTY
              + "=FILE.",
          null);
    }
    return library;
  }

  /** Loads a copy from the first of {@code parents} where that works. */
  private static void loadCopy(NativeLibrary library, List<String> parents, boolean chosenByUser) {
    try {
      loadCopy(library, parents, chosenByUser, Set.of());
    } catch (UnsatisfiedLinkError e) {
      // Kubernetes makes a pod's volumes open to all and not sticky, and they may be all that it
      // can write to. Only the pod's own processes see them, so they do as a last resort.
      loadCopy(library, parents, chosenByUser, MountPoints.read());
    }
  }

  private static void loadCopy(
      NativeLibrary library, List<String> parents, boolean chosenByUser, Set<String> volumes) {
    StringBuilder tried = new StringBuilder();
    Throwable last = null;
    for (String parent : parents) {
      try {
        PrivateFolder folder = PrivateFolder.in(Path.of(parent), chosenByUser, volumes);
        loadFreeCopy(new NativeCache(folder, library));
        return;
      } catch (IOException | InvalidPathException | UnsatisfiedLinkError e) {
        // The file system's own exceptions often give only a path, and the reason by their type.
        boolean explains = e.getClass() == IOException.class || e instanceof UnsatisfiedLinkError;
        tried.append("\n    ").append(parent).append(": ").append(explains ? e.getMessage() : e);
        last = e;
      }
    }
    throw failure(
        "it could not be unpacked and run in any of these folders:"
            + tried
            + "\n  Set -D"
            + PATH_PROPERTY
            + " to a writable folder that allows execution, or to the library's file.",
        last);
  }

  /** The JVM gives a file to one class loader at a time, so each takes the first free copy. */
  private static void loadFreeCopy(NativeCache cache) throws IOException {
    for (int number = 0; ; number++) {
      Path copy = cache.copy(number);
      try {
        if (link(copy.toString())) {
          return;
        }
      } catch (UnsatisfiedLinkError e) {
        // If the copy was damaged, the next attempt gets a fresh one.
        Files.deleteIfExists(copy);
        throw e;
      }
    }
  }

  /** Returns false if another class loader holds the file. */
  private static boolean link(String file) {
    try {
      System.load(file);
      return true;
    } catch (UnsatisfiedLinkError e) {
      if (String.valueOf(e.getMessage()).toLowerCase(Locale.ROOT).contains("another classloader")) {
        return false;
      }
      throw e;
    }
  }

  private static List<String> usualFolders() {
    String home = System.getProperty("user.home");
    // Java cannot cheaply judge a Windows access list, so there only the user's profile is trusted.
    String[] candidates =
        Platform.isWindows()
            ? new String[] {System.getenv("LOCALAPPDATA"), home}
            : new String[] {
              new File(System.getProperty("java.io.tmpdir")).getAbsolutePath(),
              System.getenv("XDG_CACHE_HOME"),
              home + "/.cache",
              "/var/tmp"
            };
    List<String> folders = new ArrayList<>();
    for (String folder : candidates) {
      // A user without a home folder has the home "?".
      if (folder != null && new File(folder).isAbsolute() && !folders.contains(folder)) {
        folders.add(folder);
      }
    }
    return folders;
  }

  private static UnsatisfiedLinkError failure(String reason, Throwable cause) {
    UnsatisfiedLinkError error =
        new UnsatisfiedLinkError("TensorScope cannot load its native library: " + reason);
    error.initCause(cause);
    return error;
  }
}
