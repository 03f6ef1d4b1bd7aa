package io.tensorscope.tests;

import static io.tensorscope.DType.UINT8;

import io.tensorscope.Tensor;
import io.tensorscope.TensorOutOfMemoryException;
import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntSupplier;

/**
 * Two applications with a copy of the library each. Both first take all the zeros that they are
 * granted, which no counter of the system shows yet, and only then write to them.
 */
public final class TwoCopies implements IntSupplier {
  private static final int STEP_MIB = 8;

  private final List<Tensor> held = new ArrayList<>();

  /** Takes zeros until it is refused. */
  public TwoCopies() {
    try {
      while (held.size() < 4096 / STEP_MIB) {
        held.add(Tensor.zeros(UINT8, STEP_MIB << 20));
      }
    } catch (TensorOutOfMemoryException full) {
      System.out.println("granted " + held.size() * STEP_MIB + " MiB");
    }
  }

  /** Loads this class twice. */
  public static void main(String[] args) throws Exception {
    List<URL> classPath = new ArrayList<>();
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator)) {
      classPath.add(Path.of(entry).toUri().toURL());
    }
    List<IntSupplier> copies = new ArrayList<>();
    for (int i = 0; i < 2; i++) {
      ClassLoader loader =
          new URLClassLoader(classPath.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
      Class<?> copy = loader.loadClass(TwoCopies.class.getName());
      copies.add((IntSupplier) copy.getConstructor().newInstance());
    }
    int written = copies.get(0).getAsInt() + copies.get(1).getAsInt();
    System.out.println("refused after " + written + " MiB");
  }

  /** Writes until it is refused, and returns the mebibytes written. */
  @Override
  public int getAsInt() {
    int written = 0;
    try {
      for (Tensor tensor : held) {
        tensor.fill(1);
        written += STEP_MIB;
      }
    } catch (TensorOutOfMemoryException full) {
      System.out.println(full.getMessage());
    }
    return written;
  }
}
