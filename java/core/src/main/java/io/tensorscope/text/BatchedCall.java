package io.tensorscope.text;

import static io.tensorscope.DType.FLOAT32;

import io.tensorscope.Index;
import io.tensorscope.Tensor;
import io.tensorscope.TensorOutOfMemoryException;
import io.tensorscope.TensorScope;
import io.tensorscope.internal.JavaHeap;
import io.tensorscope.internal.JavaHeap.Remedy;
import io.tensorscope.internal.ScopeStack;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.LongStream;

/**
 * One call of a text model on any number of texts.
 *
 * <p>Texts are taken longest first, a group at a time. A group is tokenized, sorted by its true
 * lengths, and run in batches that need little padding. A group that is refused memory is tried
 * again at half the size, so the peak is the result and the work on one batch.
 */
abstract class BatchedCall {
  /** Enough rows for the products to run at full speed. More would only leave the cache. */
  private static final int BATCH_TOKENS = 1024;

  /** At this size, a group is one text and a batch is one row. */
  private static final int LEAST_BATCH_TOKENS = 16;

  private static final int BATCHES_IN_GROUP = 8;

  /** A text counts for at least this many tokens in a group, for the sake of its result. */
  private static final int LEAST_TEXT_TOKENS = 32;

  private final String op;
  private final TextModel model;
  private final SharedOptions shared;
  final int maxLength;
  private final LongTexts longTexts;
  private int batchTokens = BATCH_TOKENS;
  private long doneTokens;

  BatchedCall(String op, TextModel model, SharedOptions shared) {
    model.requireOpen(op);
    this.op = op;
    this.model = model;
    this.shared = shared;
    maxLength = model.maxLength(op, shared);
    longTexts = SharedOptions.latest(LongTexts.TRUNCATE, shared.longTexts());
  }

  /** The inputs that a text makes, by {@link #parts}. Errors start with {@code place}. */
  abstract Tensor[] encode(String place, String text);

  /** What is wanted of the network's output for one input of {@code length} tokens. */
  abstract Tensor reduce(Tensor output, long length);

  /** One row from those of the parts of a text, which have these {@code lengths}. */
  abstract Tensor merge(Tensor parts, Tensor lengths);

  /** The rows of the result, from a row for each text. */
  abstract Tensor finish(Tensor rows);

  final Tensor[] parts(String place, String prefix, String text, String second) {
    return model.tokenizer.parts(place, prefix, text, second, maxLength, longTexts);
  }

  /** Returns a row of {@code rowShape} for each text, in the current scope. */
  final Tensor run(List<String> given, long... rowShape) {
    String[] texts = Texts.copy(op, "texts", given);
    int[] order = longestFirst(texts.length, i -> texts[i].length());
    long[] shape =
        LongStream.concat(LongStream.of(texts.length), Arrays.stream(rowShape)).toArray();
    Tensor result = Tensor.zeros(FLOAT32, shape);
    try {
      for (int done = 0; done < texts.length; ) {
        ScopeStack.checkInterrupt(op);
        try (TensorScope group = TensorScope.open(op)) {
          done = runGroup(texts, order, done, result);
        } catch (TensorOutOfMemoryException refusal) {
          if (batchTokens <= LEAST_BATCH_TOKENS) {
            throw refusal;
          }
          batchTokens /= 2;
          continue;
        }
        if (shared.progress() != null) {
          shared.progress().accept(new TextProgress(done, texts.length, doneTokens));
        }
      }
      return result;
    } catch (Throwable failure) {
      result.close();
      throw failure;
    }
  }

  /** Fills the result's rows for some texts from {@code start} on, and returns where it stopped. */
  private int runGroup(String[] texts, int[] order, int start, Tensor result) {
    List<Tensor> parts = new ArrayList<>();
    List<Index> partsOfTexts = new ArrayList<>();
    long room = batchTokens > LEAST_BATCH_TOKENS ? (long) BATCHES_IN_GROUP * batchTokens : 1;
    int stop = start;
    for (; stop < texts.length && room > 0; stop++) {
      Tensor[] own = encode(op + " of texts[" + order[stop] + "]", texts[order[stop]]);
      if (own.length == 0) {
        throw new IllegalArgumentException(
            "%s: texts[%d] makes more than %d tokens with any prefix or query; shorten them, or set longTexts"
                .formatted(op, order[stop], maxLength));
      }
      partsOfTexts.add(Index.range(parts.size(), parts.size() + own.length));
      for (Tensor part : own) {
        parts.add(part);
        room -= Math.max(length(part), LEAST_TEXT_TOKENS);
      }
    }

    int[] lengths = parts.stream().mapToInt(BatchedCall::length).toArray();
    Tensor rows = runParts(parts, lengths);
    if (parts.size() > partsOfTexts.size()) {
      Tensor weights = Tensor.of(lengths).maximum(1).astype(FLOAT32);
      List<Tensor> merged = new ArrayList<>();
      for (Index own : partsOfTexts) {
        merged.add(merge(rows.slice(own), weights.slice(own)));
      }
      rows = Tensor.stack(merged, 0);
    }
    result.scatterInPlace(
        finish(rows), Index.of(Tensor.of(Arrays.copyOfRange(order, start, stop))));
    doneTokens += Arrays.stream(lengths).asLongStream().sum();
    return stop;
  }

  private Tensor runParts(List<Tensor> parts, int[] lengths) {
    int[] order = longestFirst(lengths.length, i -> lengths[i]);
    boolean joins = model.takesBatches && batchTokens > LEAST_BATCH_TOKENS;
    List<Tensor> results = new ArrayList<>();
    for (int next = 0; next < order.length; ) {
      int longest = Math.max(lengths[order[next]], 1);
      List<Tensor> batch = new ArrayList<>();
      do {
        batch.add(parts.get(order[next++]));
      } while (joins
          && next < order.length
          && (batch.size() + 1L) * longest <= batchTokens
          && longest - lengths[order[next]] <= 2 + longest / 16);
      results.add(TensorScope.compute(() -> runBatch(batch)));
    }
    return Tensor.concat(results, 0).take(Tensor.of(order).argsort(), 0);
  }

  private Tensor runBatch(List<Tensor> batch) {
    Tensor output = model.run(batch);
    List<Tensor> rows = new ArrayList<>();
    for (Tensor part : batch) {
      rows.add(reduce(output.slice(Index.at(rows.size())), length(part)));
    }
    return Tensor.stack(rows, 0);
  }

  private static int length(Tensor part) {
    return (int) part.shape().get(1);
  }

  /** The positions below {@code count}. Those of equal length stay in order. */
  private int[] longestFirst(int count, IntUnaryOperator length) {
    long[] keys = (long[]) JavaHeap.newArray(op, long.class, count, 8L * count, Remedy.FEWER_TEXTS);
    Arrays.setAll(keys, i -> (long) -length.applyAsInt(i) << Integer.SIZE | i);
    Arrays.sort(keys);
    int[] order = (int[]) JavaHeap.newArray(op, int.class, count, 4L * count, Remedy.FEWER_TEXTS);
    Arrays.setAll(order, i -> (int) keys[i]);
    return order;
  }
}
