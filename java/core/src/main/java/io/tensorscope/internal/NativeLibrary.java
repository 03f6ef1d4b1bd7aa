package io.tensorscope.internal;

import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLConnection;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;

/**
 * A native library to be copied.
 *
 * @param location where its bytes are
 * @param hash their SHA-256, in hexadecimal
 * @param size their number
 */
record NativeLibrary(URL location, String hash, long size) {
  private static final int HASH_DIGITS = 64;

  static String fileName() {
    return System.mapLibraryName("tensorscope");
  }

  /** The jar's library for a platform, or null. The build has hashed it, so that we need not. */
  static NativeLibrary bundled(String platform) throws IOException {
    String folder = "native/" + platform + "/";
    URL location = NativeLibrary.class.getResource(folder + fileName());
    URL checksum = NativeLibrary.class.getResource(folder + "checksum");
    if (location == null || checksum == null) {
      return null;
    }
    try (InputStream in = open(checksum)) {
      String line = new String(in.readAllBytes(), StandardCharsets.ISO_8859_1);
      long size = Long.parseLong(line.substring(HASH_DIGITS).trim());
      return new NativeLibrary(location, line.substring(0, HASH_DIGITS), size);
    } catch (IndexOutOfBoundsException | NumberFormatException e) {
      throw new IOException(checksum + " is damaged", e);
    }
  }

  static NativeLibrary at(Path file) throws IOException {
    byte[] bytes = Files.readAllBytes(file);
    try {
      String hash = HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(bytes));
      return new NativeLibrary(file.toUri().toURL(), hash, bytes.length);
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError("every JVM has SHA-256", e);
    }
  }

  InputStream open() throws IOException {
    return open(location);
  }

  private static InputStream open(URL url) throws IOException {
    URLConnection connection = url.openConnection();
    // A cached jar is shared with other class loaders, which may close it, and it outlives ours.
    connection.setUseCaches(false);
    return connection.getInputStream();
  }
}
