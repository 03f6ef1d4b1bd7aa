package io.tensorscope.tests;

import static io.tensorscope.DType.FLOAT32;
import static io.tensorscope.DType.INT64;

import io.tensorscope.Batches;
import io.tensorscope.ScopeOptions;
import io.tensorscope.Tensor;
import io.tensorscope.TensorClosedException;
import io.tensorscope.TensorInterruptedException;
import io.tensorscope.TensorMemory;
import io.tensorscope.TensorOutOfMemoryException;
import io.tensorscope.TensorScope;
import io.tensorscope.io.Npy;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicReferenceArray;

/** Mixed requests on 16 threads, with refusals and cancellations, for the seconds given. */
final class Soak {
  static final String CLEAN_END = "every kind of outcome, none wrong; 0 bytes and 0 tensors left";

  private static final int THREADS = 16;
  private static final int READINGS = 20;

  /** What the resident memory may grow by, from the second quarter of the run to the last. */
  private static final long LEVEL_KIB = 16 << 10;

  private static final Map<String, Long> OUTCOMES = new ConcurrentSkipListMap<>();
  private static final AtomicReferenceArray<TensorScope> RUNNING =
      new AtomicReferenceArray<>(THREADS);
  private static volatile boolean stopped;

  public static void main(String[] args) throws Exception {
    TensorMemory.setLimitBytes(48 << 20);
    List<Long> resident = new ArrayList<>();
    for (int round = 0; round < READINGS; round++) {
      serve(round, Duration.ofSeconds(Long.parseLong(args[0])).dividedBy(READINGS));
      System.gc();
      TensorMemory.trim();
      resident.add(Resident.bytes() >> 10);
    }
    // The collector reports unreachable tensors a moment after it finds them.
    for (int wait = 0; wait < 500 && TensorMemory.usedBytes() > 0; wait++) {
      Thread.sleep(10);
    }
    long growth =
        Collections.min(resident.subList(READINGS * 3 / 4, READINGS))
            - Collections.min(resident.subList(READINGS / 4, READINGS / 2));
    System.out.println(OUTCOMES + "\nresident KiB: " + resident);
    System.out.println("resident memory " + (growth < LEVEL_KIB ? "is level" : "grew"));
    boolean isComplete =
        List.copyOf(OUTCOMES.keySet()).equals(List.of("cancelled", "refused", "right"));
    System.out.printf(
        "%s; %d bytes and %d tensors left%n",
        isComplete ? "every kind of outcome, none wrong" : "unexpected outcomes",
        TensorMemory.usedBytes() + TensorMemory.spilledBytes() + TensorMemory.mappedBytes(),
        TensorMemory.report().tensorCount());
  }

  private static void serve(int round, Duration time) throws InterruptedException {
    stopped = false;
    List<Thread> clients = new ArrayList<>();
    for (int i = 0; i < THREADS; i++) {
      int client = i;
      clients.add(new Thread(() -> client(client, new SplittableRandom(round * THREADS + client))));
    }
    clients.forEach(Thread::start);
    SplittableRandom random = new SplittableRandom(round);
    for (long end = System.nanoTime() + time.toNanos(); System.nanoTime() < end; Thread.sleep(5)) {
      int victim = random.nextInt(THREADS);
      TensorScope scope = RUNNING.get(victim);
      if (scope != null && random.nextBoolean()) {
        scope.close();
      } else {
        clients.get(victim).interrupt();
      }
    }
    stopped = true;
    for (Thread client : clients) {
      client.join();
    }
  }

  private static void client(int id, SplittableRandom random) {
    while (!stopped) {
      String outcome;
      try (TensorScope request = TensorScope.open(options(random))) {
        RUNNING.set(id, request);
        int side = 1 << random.nextInt(10);
        int length = side + random.nextInt(side);
        // A task that has entered a scope learns of its closing, and does not fall back on none.
        boolean right = request.callInside(() -> work(random.nextInt(7), length, id));
        outcome = right ? "right" : "wrong";
      } catch (TensorOutOfMemoryException refused) {
        outcome = "refused";
      } catch (TensorClosedException | TensorInterruptedException cancelled) {
        outcome = "cancelled";
      } catch (IOException | RuntimeException | Error unexpected) {
        outcome = unexpected.toString();
      }
      Thread.interrupted();
      OUTCOMES.merge(outcome, 1L, Long::sum);
    }
  }

  private static ScopeOptions options(SplittableRandom random) {
    ScopeOptions options = ScopeOptions.named("request").limit(1L << random.nextInt(18, 26));
    return switch (random.nextInt(8)) {
      case 0 -> options.reserve(1L << random.nextInt(16, 24), Duration.ofMillis(20));
      case 1 -> options.spillTo(Path.of("."));
      default -> options;
    };
  }

  /** Does one kind of work on n by n ones, and says whether the answer is right. */
  private static boolean work(int kind, long n, int client) throws IOException {
    Tensor ones = Tensor.ones(FLOAT32, n, n);
    Path file = Path.of(client + ".npy");
    return switch (kind) {
      case 0 -> ones.slice(":64").matmul(ones.transpose()).getLong(-1, -1) == n;
      case 1 -> ones.astype(INT64).cumulativeSum(1).flip().sort().getLong(0, 0) == 1;
      case 2 -> ones.slice("::-1").unstack(0).get(0).exp().log().round().sum().getLong() == n;
      case 3 -> Batches.ofAtMost(n).map(ones, rows -> rows.add(rows).sum(1)).getLong(-1) == 2 * n;
      case 4 -> {
        Npy.write(file, ones.slice(":8"));
        yield Npy.map(file).add(Npy.read(file)).getLong(-1, -1) == 2;
      }
      case 5 -> ones.slice(":1").copy().unscope().sum().getLong() == n;
      default ->
          TensorScope.compute(() -> ones.add(1).transpose()).topK(1).values().getLong(0, 0) == 2;
    };
  }
}
