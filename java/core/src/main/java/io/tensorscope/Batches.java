package io.tensorscope;

import io.tensorscope.internal.Arguments;

/**
 * Runs a function over slices of a batch and joins the results. A slice that runs out of memory is
 * halved and tried again, and later slices keep the smaller size.
 *
 * <pre>{@code
 * Tensor scores = Batches.ofAtMost(256).map(queries, slice -> slice.matmul(corpus).max(1));
 * }</pre>
 *
 * <p>The function runs in a scope of its own, which is closed after each slice. It must give one
 * row for each row of its slice, and be safe to repeat. The joined result belongs to the caller's
 * scope, and is allocated once, so the peak is that result and the work on one slice.
 *
 * <p>An instance is immutable, and threads may share it.
 */
public final class Batches {
  private final long maxRows;
  private final Progress progress;

  /** Work on a slice of a batch, which may throw one kind of checked exception. */
  @FunctionalInterface
  public interface Work<E extends Exception> {
    /** Returns a tensor with a row for each row of {@code slice}. */
    Tensor apply(Tensor slice) throws E;
  }

  /** Work on a range of rows, which may throw one kind of checked exception. */
  @FunctionalInterface
  public interface RangeWork<E extends Exception> {
    /**
     * Returns a tensor with a row for each of the rows from {@code start} to before {@code stop}.
     */
    Tensor apply(long start, long stop) throws E;
  }

  /** Hears of each finished slice, on the thread that runs the batch. */
  @FunctionalInterface
  public interface Progress {
    /** Says that the first {@code doneRows} of {@code totalRows} are done. */
    void update(long doneRows, long totalRows);
  }

  private Batches(long maxRows, Progress progress) {
    this.maxRows = maxRows;
    this.progress = progress;
  }

  /** Starts with slices of {@code rows}. {@link Long#MAX_VALUE} tries the whole batch first. */
  public static Batches ofAtMost(long rows) {
    if (rows < 1) {
      throw new IllegalArgumentException("ofAtMost: a slice needs at least 1 row, not " + rows);
    }
    return new Batches(rows, (done, total) -> {});
  }

  /** The same slices, reported to {@code progress}. */
  public Batches onProgress(Progress progress) {
    return new Batches(maxRows, Arguments.present("onProgress", "progress", progress));
  }

  /**
   * Applies {@code work} to slices of the first axis of {@code batch}, and joins the results.
   *
   * @throws TensorOutOfMemoryException if even one row, or the joined result, does not fit
   */
  public <E extends Exception> Tensor map(Tensor batch, Work<E> work) throws E {
    Arguments.present("map", "work", work);
    if (Arguments.present("map", "batch", batch).rank() == 0) {
      throw new IllegalArgumentException("map: a tensor of rank 0 has no rows");
    }
    return mapRows(
        batch.shape().get(0), (start, stop) -> work.apply(batch.slice(Index.range(start, stop))));
  }

  /**
   * As {@link #map}, for several inputs, or for one that is not a tensor, such as a list of texts.
   *
   * @throws TensorOutOfMemoryException if even one row, or the joined result, does not fit
   */
  public <E extends Exception> Tensor mapRows(long totalRows, RangeWork<E> work) throws E {
    Arguments.present("mapRows", "work", work);
    if (totalRows < 0) {
      throw new IllegalArgumentException("mapRows: the count of rows is negative: " + totalRows);
    }
    return TensorScope.compute(() -> new Run<>(totalRows, work).finish());
  }

  private final class Run<E extends Exception> {
    private final long totalRows;
    private final RangeWork<E> work;
    private final TensorScope home = TensorScope.current();
    private Tensor joined;

    Run(long totalRows, RangeWork<E> work) {
      this.totalRows = totalRows;
      this.work = work;
    }

    /** An empty batch has one empty slice, which gives the dtype and shape of the result. */
    Tensor finish() throws E {
      long done = 0;
      for (long size = maxRows; joined == null || done < totalRows; ) {
        if (Thread.currentThread().isInterrupted()) {
          throw new TensorInterruptedException("map: interrupted after " + done + " rows");
        }
        size = Math.min(size, totalRows - done);
        try (TensorScope slice = TensorScope.open("slice")) {
          store(work.apply(done, done + size), Index.range(done, done + size), size);
        } catch (TensorOutOfMemoryException refusal) {
          if (size <= 1) {
            throw refusal;
          }
          size -= size / 2;
          continue;
        }
        done += size;
        progress.update(done, totalRows);
      }
      return joined;
    }

    private void store(Tensor result, Index rows, long size) {
      long[] lengths = Arguments.present("map", "the result", result).shape().toArray();
      if (lengths.length == 0 || lengths[0] != size) {
        throw new IllegalArgumentException(
            "map: a slice of " + size + " rows gave a result of shape " + result.shape());
      }
      lengths[0] = totalRows;
      if (joined == null) {
        joined = home.callInside(() -> Tensor.zeros(result.dtype(), lengths));
      } else if (result.dtype() != joined.dtype() || !Shape.of(lengths).equals(joined.shape())) {
        throw new IllegalArgumentException(
            "map: a slice gave %s%s, which does not fit the earlier rows of %s%s"
                .formatted(result.dtype(), result.shape(), joined.dtype(), joined.shape()));
      }
      joined.slice(rows).assign(result);
    }
  }
}
