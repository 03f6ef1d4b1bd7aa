package io.tensorscope.internal;

import java.util.concurrent.locks.ReentrantLock;

/**
 * Starts the native library on first use. No static initialiser does that, so a failure is reported
 * in full by every call, and a later call may succeed.
 */
public final class Library {
  /** Not a monitor, which on JDK 21 holds its waiters' carriers while the jar is unpacked. */
  private static final ReentrantLock STARTING = new ReentrantLock();

  private static volatile boolean started;

  private Library() {}

  /** Returns once the native methods can be called. */
  public static void require() {
    if (!started) {
      STARTING.lock();
      try {
        loadAndStart();
      } finally {
        STARTING.unlock();
      }
    }
  }

  private static void loadAndStart() {
    if (started) {
      return;
    }
    long limit = Settings.memoryLimit();
    int threads = Settings.threads();
    boolean wantsBean = Settings.flag("tensorscope.jmx");
    Tracing.setDebug(Settings.flag("tensorscope.debug"));
    NativeLoader.load();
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
