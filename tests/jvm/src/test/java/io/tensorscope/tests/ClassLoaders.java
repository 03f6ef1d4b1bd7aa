package io.tensorscope.tests;

import java.io.IOException;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Supplier;

/** Uses the library as an application server would: from two class loaders, then redeployed. */
final class ClassLoaders {
  /** Takes a jar with the library and {@link FirstResult}, and a number of reloads. */
  public static void main(String[] args) throws Exception {
    URL[] jar = {Path.of(args[0]).toUri().toURL()};
    try (URLClassLoader resident = new URLClassLoader(jar, ClassLoader.getPlatformClassLoader())) {
      use(resident);
      for (int reload = 0; reload < Integer.parseInt(args[1]); reload++) {
        awaitCollection(deploy(jar));
        use(resident);
        printFootprint();
      }
    }
  }

  private static WeakReference<ClassLoader> deploy(URL[] jar) throws Exception {
    try (URLClassLoader loader = new URLClassLoader(jar, ClassLoader.getPlatformClassLoader())) {
      use(loader);
      return new WeakReference<>(loader);
    }
  }

  private static void use(ClassLoader loader) throws ReflectiveOperationException {
    Class<?> program = loader.loadClass("io.tensorscope.tests.FirstResult");
    System.out.println(((Supplier<?>) program.getConstructor().newInstance()).get());
  }

  private static void awaitCollection(WeakReference<?> loader) throws InterruptedException {
    for (int attempt = 0; !loader.refersTo(null); attempt++) {
      if (attempt == 200) {
        throw new AssertionError("something keeps the class loader alive");
      }
      System.gc();
      Thread.sleep(20);
    }
  }

  private static void printFootprint() throws IOException {
    Path status = Path.of("/proc/self/status");
    if (Files.exists(status)) {
      Files.readAllLines(status).stream()
          .filter(line -> line.startsWith("Threads:") || line.startsWith("RssAnon:"))
          .forEach(System.out::println);
    }
  }
}
