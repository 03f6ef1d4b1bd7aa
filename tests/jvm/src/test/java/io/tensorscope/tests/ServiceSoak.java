package io.tensorscope.tests;

import static io.tensorscope.DType.FLOAT32;

import io.tensorscope.ScopeOptions;
import io.tensorscope.Shape;
import io.tensorscope.Tensor;
import io.tensorscope.TensorMemory;
import io.tensorscope.TensorScope;
import io.tensorscope.TensorTimeoutException;
import java.time.Duration;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BooleanSupplier;

/**
 * A pool of threads serves requests of every size, with timeouts and a long op beside them, for the
 * seconds given. Meanwhile the main thread compares resident memory with the library's figures.
 */
final class ServiceSoak {
  private static final int THREADS = 32;
  private static final double SMALLEST = 64;
  private static final double LARGEST = 64 << 20;
  private static final long IDLE_MILLIS = 5000;

  /** The figures of a longer sample are not of one moment. */
  private static final long SAMPLE_NANOS = 1_000_000;

  private static final Set<String> OUTCOMES = new ConcurrentSkipListSet<>();
  private static final LongAdder REQUESTS = new LongAdder();
  private static volatile boolean stopped;

  public static void main(String[] args) throws InterruptedException {
    TensorMemory.trim();
    long before = Resident.bytes();
    ExecutorService pool = Executors.newFixedThreadPool(THREADS + 1);
    for (int seed = 0; seed < THREADS; seed++) {
      SplittableRandom random = new SplittableRandom(seed);
      pool.execute(() -> repeat(() -> request(random)));
    }
    pool.execute(() -> repeat(ServiceSoak::longOp));
    watch(before, Duration.ofSeconds(Long.parseLong(args[0])));

    stopped = true;
    Thread.sleep(IDLE_MILLIS);
    System.out.printf(
        "%d requests, outcomes: %s%ncounted when idle: %d bytes%nresident when idle: %d MiB%n",
        REQUESTS.sum(), OUTCOMES, counted(), Resident.bytes() - before >> 20);
    pool.shutdown();
  }

  private static void watch(long before, Duration time) throws InterruptedException {
    long samples = 0;
    long mostCounted = 0;
    long mostUncounted = 0;
    for (long end = System.nanoTime() + time.toNanos(); System.nanoTime() < end; Thread.sleep(2)) {
      long start = System.nanoTime();
      long counted = counted();
      long resident = Resident.bytes() - before;
      counted = Math.max(counted, counted());
      if (System.nanoTime() - start < SAMPLE_NANOS) {
        samples++;
        mostCounted = Math.max(mostCounted, counted);
        mostUncounted = Math.max(mostUncounted, resident - counted);
      }
    }
    System.out.printf(
        "samples: %d, at most counted %d MiB and uncounted %d MiB%n",
        samples, mostCounted >> 20, mostUncounted >> 20);
  }

  private static long counted() {
    return TensorMemory.usedBytes() + TensorMemory.cachedBytes();
  }

  private static void repeat(BooleanSupplier work) {
    while (!stopped) {
      try {
        OUTCOMES.add(work.getAsBoolean() ? "right" : "wrong");
      } catch (TensorTimeoutException expected) {
        OUTCOMES.add("timed out");
      } catch (RuntimeException unexpected) {
        OUTCOMES.add(unexpected.toString());
      }
      REQUESTS.increment();
    }
  }

  private static boolean request(SplittableRandom random) {
    Duration timeout = Duration.ofMillis(random.nextInt(4) == 0 ? random.nextInt(1, 20) : 2000);
    boolean isRight = true;
    try (TensorScope request = TensorScope.open(ScopeOptions.named("request").timeout(timeout))) {
      double bytes = SMALLEST * Math.pow(LARGEST / SMALLEST, random.nextDouble());
      // The smaller its tensors, the more of them a request may have.
      int count = 1 + random.nextInt((int) Math.min(200, 1 + (4 << 20) / bytes));
      for (int i = 0; i < count; i++) {
        isRight &= Tensor.full(FLOAT32, Shape.of((long) bytes / 4), i).max().getLong() == i;
      }
    }
    return isRight;
  }

  private static boolean longOp() {
    ScopeOptions options = ScopeOptions.named("background").timeout(Duration.ofSeconds(1));
    try (TensorScope background = TensorScope.open(options)) {
      Tensor wide = Tensor.ones(FLOAT32, 1, 1).broadcastTo(2048, 1L << 24);
      return wide.matmul(wide.transpose()).getLong(0, 0) == 1L << 24;
    }
  }
}
