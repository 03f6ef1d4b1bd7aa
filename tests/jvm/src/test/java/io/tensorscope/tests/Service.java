package io.tensorscope.tests;

import static io.tensorscope.DType.UINT8;

import io.tensorscope.Tensor;
import io.tensorscope.TensorMemory;
import io.tensorscope.TensorOutOfMemoryException;
import io.tensorscope.TensorScope;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Thirty clients each allocate and write until they are refused, and hold what they got. The
 * argument says whether the Java heap fills {@code before} or {@code after} that.
 */
final class Service {
  private static final int CLIENTS = 30;

  /** Where to stop if no limit is in force, before the machine suffers. */
  private static final int GIVE_UP_MIB = 4096;

  private static final double HEAP_SHARE = 0.85;

  private static final AtomicInteger HELD_MIB = new AtomicInteger();
  private static final AtomicInteger REFUSED = new AtomicInteger();
  private static final CountDownLatch ALL_FULL = new CountDownLatch(CLIENTS);
  private static final CountDownLatch RELEASE = new CountDownLatch(1);

  public static void main(String[] args) throws InterruptedException {
    if (args[0].equals("before")) {
      Resident.fillHeap(HEAP_SHARE);
    }
    List<Thread> clients = new ArrayList<>();
    for (int i = 0; i < CLIENTS; i++) {
      int mebibytes = 1 + i % 5;
      clients.add(new Thread(null, () -> serve(mebibytes), "client", 256 << 10));
    }
    clients.forEach(Thread::start);
    ALL_FULL.await();
    Resident.fillHeap(HEAP_SHARE);
    RELEASE.countDown();
    for (Thread client : clients) {
      client.join();
    }
    System.out.println(REFUSED + " clients were refused after " + HELD_MIB + " MiB");
    System.out.println(TensorMemory.usedBytes() + " bytes are left");
    try (TensorScope scope = TensorScope.open()) {
      System.out.println("then read " + Tensor.ones(UINT8, 1 << 20).getLong(-1));
    }
  }

  private static void serve(int mebibytes) {
    try (TensorScope request = TensorScope.open("request")) {
      try {
        while (HELD_MIB.get() < GIVE_UP_MIB) {
          Tensor.zeros(UINT8, mebibytes << 20).fill(1);
          HELD_MIB.addAndGet(mebibytes);
        }
      } catch (TensorOutOfMemoryException expected) {
        REFUSED.incrementAndGet();
      } finally {
        ALL_FULL.countDown();
      }
      RELEASE.await();
    } catch (InterruptedException unexpected) {
      throw new AssertionError(unexpected);
    }
  }
}
