package io.tensorscope.internal;

import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.lang.management.MemoryUsage;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.OptionalLong;

/** Finds out what the Java heap has room for, without an allocation that fails. */
final class HeapRoom {
  private static final int GARBAGE_BYTES = 32 << 10;

  private HeapRoom() {}

  /** What is free now. Garbage counts as in use. */
  static long freeBytes() {
    Runtime runtime = Runtime.getRuntime();
    return runtime.maxMemory() - runtime.totalMemory() + runtime.freeMemory();
  }

  /** Collects garbage, unless this much is free already or never can be. */
  static void collectFor(long bytes) {
    if (bytes <= freeBytes() || bytes > Runtime.getRuntime().maxMemory()) {
      return;
    }
    // The allocation itself would force a full collection, whatever these flags say.
    if (JvmFlags.isOn("DisableExplicitGC") || JvmFlags.isOn("ExplicitGCInvokesConcurrent")) {
      WeakReference<Object> sign = new WeakReference<>(new Object());
      JvmCalls.forceCollection();
      if (!sign.refersTo(null) && JvmFlags.isOn("UseShenandoahGC")) {
        provokeCollection(bytes);
      }
    } else {
      System.gc();
    }
  }

  /** JDK 17's Shenandoah ignores every request, but collects the whole heap when it fills. */
  private static void provokeCollection(long bytes) {
    long pieces = Runtime.getRuntime().maxMemory() / GARBAGE_BYTES;
    while (pieces-- > 0 && bytes > freeBytes()) {
      Reference.reachabilityFence(new byte[GARBAGE_BYTES]);
    }
  }

  /** The part of the heap outside its largest generation, if that is known. */
  static OptionalLong youngBytes() {
    if (ModuleLayer.boot().findModule("java.management").isEmpty()) {
      return OptionalLong.empty();
    }
    long largest = 0;
    for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
      MemoryUsage usage = pool.getType() == MemoryType.HEAP ? pool.getUsage() : null;
      largest = Math.max(largest, usage == null ? 0 : usage.getMax());
    }
    long rest = Math.max(Runtime.getRuntime().maxMemory() - largest, 0);
    return largest == 0 ? OptionalLong.empty() : OptionalLong.of(rest);
  }
}
