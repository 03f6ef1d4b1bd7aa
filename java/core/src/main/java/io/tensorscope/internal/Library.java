package io.tensorscope.internal;

/**
 * Starts the native library on first use. No static initialiser is involved, so a failure is
 * reported in full by every call, and a later call may succeed.
 */
public final class Library {
  private static volatile boolean started;
  private static boolean loaded;

  private Library() {}

  /** Returns once the native methods can be called. */
  public static void require() {
    if (!started) {
      loadAndStart();
    }
  }

  private static synchronized void loadAndStart() {
    if (started) {
      return;
    }
    long limit = Settings.memoryLimit();
    int threads = Settings.threads();
    boolean wantsBean = Settings.flag("tensorscope.jmx");
    Tracing.setDebug(Settings.flag("tensorscope.debug"));
    if (!loaded) {
      NativeLoader.load();
      loaded = true;
    }
    if (fingerprint() != Fingerprint.EXPECTED) {
      throw new UnsatisfiedLinkError(
          "The TensorScope native library was built for another version of these classes. Unset"
              + " tensorscope.native.path, or point it to the library from this jar.");
    }
    try {
      start(limit, Runtime.getRuntime().maxMemory(), threads, Settings.instructionSet());
    } catch (NativeFailure failure) {
      throw failure.translate("TensorScope", null);
    }
    started = true;
    if (wantsBean) {
      MemoryBean.register();
    }
  }

  private static native long fingerprint();

  private static native void start(long limit, long maxHeap, int threads, String instructionSet);
}
