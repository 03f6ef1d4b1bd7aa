package io.tensorscope.langchain4j;

import static io.tensorscope.DType.FLOAT32;

import io.tensorscope.Index;
import io.tensorscope.Tensor;
import io.tensorscope.TensorOutOfMemoryException;
import io.tensorscope.TensorScope;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/**
 * Vectors in native blocks, and what goes with each on the heap. Its owner keeps two threads from
 * using it at once, but a {@link #snapshot} may be read while it changes.
 *
 * <p>A row is written once. Removal only clears its entry, and a block that is half empty is
 * replaced by a smaller one.
 */
final class VectorTable<T> {
  private static final int LEAST_ROWS = 16;

  /** Blocks with fewer rows are joined when one is rebuilt. */
  private static final int FEW_ROWS = 128;

  private static final int BLOCK_BYTES = 16 << 20;

  /** What a vector stands for. Its scale makes a product with a unit vector a cosine. */
  record Entry<T>(String id, T embedded, double scale) {}

  /** A view of a block's rows, which outlives the block. A removed row's entry is null. */
  record Rows<T>(Tensor vectors, List<Entry<T>> entries) {}

  private static final class Block<T> {
    final Tensor vectors;
    final long bytes;
    List<Entry<T>> entries;
    int used;
    int live;

    /** Whether a snapshot has the entries, so that they must be copied before one is cleared. */
    boolean isShared;

    Block(int capacity, int width) {
      entries = new ArrayList<>(Collections.nCopies(capacity, null));
      long before = TensorScope.current().usedBytes();
      vectors = Tensor.zeros(FLOAT32, capacity, width);
      // A search that ends meanwhile may free an older block.
      bytes = Math.max(TensorScope.current().usedBytes() - before, vectors.size() * Float.BYTES);
    }

    int room() {
      return entries.size() - used;
    }

    boolean isHalfEmpty() {
      return live <= used / 2;
    }

    Rows<T> share() {
      isShared = true;
      return new Rows<>(vectors.slice(Index.until(used)), entries);
    }

    void clear(int row) {
      entries = isShared ? new ArrayList<>(entries) : entries;
      isShared = false;
      entries.set(row, null);
      live--;
    }
  }

  private record Place<T>(Block<T> block, int row) {}

  private final TensorScope holder;

  /**
   * Where a block is rebuilt, outside the limit, so that a full store can shrink. It stays here
   * while a search keeps the memory of the blocks that it replaced.
   */
  private final TensorScope annex = TensorScope.create("rebuilt blocks of an embedding store");

  private final List<Block<T>> inAnnex = new ArrayList<>();
  private final List<Block<T>> blocks = new ArrayList<>();
  private final Map<String, Place<T>> places = new HashMap<>();
  private int width;

  VectorTable(TensorScope holder) {
    this.holder = holder;
  }

  int size() {
    return places.size();
  }

  /** The first vector decides the width. */
  void requireWidth(int given) {
    if (size() > 0 && given != width) {
      throw new IllegalArgumentException(
          "the store holds vectors of %d dimensions, and this one has %d".formatted(width, given));
    }
  }

  /** Adds all the vectors, in place of any with the same ids, or none if there is no room. */
  void put(List<Entry<T>> entries, List<float[]> vectors) {
    requireWidth(vectors.get(0).length);
    if (size() == 0) {
      clear();
      width = vectors.get(0).length;
    }
    emptyAnnex();
    Iterator<Block<T>> targets;
    try {
      targets = makeRoom(entries.size(), LEAST_ROWS + size() / 4).iterator();
    } catch (TensorOutOfMemoryException noRoomToSpare) {
      compact(block -> block.live < Math.max(block.entries.size(), FEW_ROWS));
      targets = makeRoom(entries.size(), 0).iterator();
    }
    Block<T> block = targets.next();
    for (int i = 0; i < entries.size(); i++) {
      block = block.room() > 0 ? block : targets.next();
      append(block, entries.get(i), vectors.get(i));
    }
    compact(Block::isHalfEmpty);
  }

  /** The blocks that so many more rows go to. */
  private List<Block<T>> makeRoom(int rows, int leastCapacity) {
    int first = blocks.size();
    if (first > 0 && blocks.get(first - 1).room() > 0) {
      rows -= blocks.get(--first).room();
    }
    int most = Math.max(LEAST_ROWS, BLOCK_BYTES / Float.BYTES / width);
    List<Block<T>> added = new ArrayList<>();
    try {
      for (int missing = rows; missing > 0; missing -= most) {
        int capacity = Math.min(most, Math.max(missing, leastCapacity));
        added.add(holder.callInside(() -> new Block<>(capacity, width)));
      }
    } catch (RuntimeException refusal) {
      added.forEach(block -> block.vectors.close());
      throw refusal;
    }
    blocks.addAll(added);
    return List.copyOf(blocks.subList(first, blocks.size()));
  }

  private void append(Block<T> block, Entry<T> entry, float[] vector) {
    block.vectors.copyFrom((long) block.used * width, vector, 0, width);
    clear(places.put(entry.id, new Place<>(block, block.used)));
    block.entries.set(block.used++, entry);
    block.live++;
  }

  private void clear(Place<T> place) {
    if (place != null) {
      place.block.clear(place.row);
    }
  }

  void remove(Collection<String> ids) {
    ids.forEach(id -> clear(places.remove(id)));
    compact(Block::isHalfEmpty);
  }

  /** Removes those of the entries that have not been replaced since they were listed. */
  void removeEntries(List<Entry<T>> entries) {
    remove(entries.stream().filter(it -> entry(places.get(it.id)) == it).map(Entry::id).toList());
  }

  List<Entry<T>> entries() {
    return places.values().stream().map(this::entry).toList();
  }

  private Entry<T> entry(Place<T> place) {
    return place == null ? null : place.block.entries.get(place.row);
  }

  private void compact(Predicate<Block<T>> isWasteful) {
    for (Block<T> block : blocks.stream().filter(isWasteful).toList()) {
      if (blocks.contains(block)) {
        rebuild(
            blocks.stream().filter(it -> it == block || it.live + it.room() < FEW_ROWS).toList());
      }
    }
  }

  /**
   * Replaces blocks by one that has just their live rows, unless the process has no room for it.
   */
  private void rebuild(List<Block<T>> sources) {
    int rows = sources.stream().mapToInt(block -> block.live).sum();
    if (rows > 0) {
      Block<T> target;
      try {
        target = annex.callInside(() -> new Block<>(rows, width));
      } catch (TensorOutOfMemoryException noRoom) {
        return;
      }
      // Sizes are rounded up, so it may save nothing, and then might not fit.
      if (target.bytes >= sources.stream().mapToLong(block -> block.bytes).sum()) {
        target.vectors.close();
        return;
      }
      // Only the last block is added to.
      blocks.add(0, target);
      inAnnex.add(target);
      sources.forEach(source -> moveRows(source, target));
    }
    sources.forEach(source -> source.vectors.close());
    blocks.removeAll(sources);
    inAnnex.removeAll(sources);
    try {
      emptyAnnex();
    } catch (TensorOutOfMemoryException searchHoldsTheSources) {
      // The next addition tries again, before it takes any room.
    }
  }

  private void moveRows(Block<T> source, Block<T> target) {
    float[] vector = new float[width];
    for (int row = 0; row < source.used; row++) {
      Entry<T> entry = source.entries.get(row);
      if (entry != null) {
        source.vectors.copyTo((long) row * width, vector, 0, width);
        append(target, entry, vector);
      }
    }
  }

  private void emptyAnnex() {
    while (!inAnnex.isEmpty()) {
      inAnnex.get(0).vectors.moveTo(holder);
      inAnnex.remove(0);
    }
  }

  /** Views, in the current scope, of all the rows that have been written. */
  List<Rows<T>> snapshot() {
    return blocks.stream().map(Block::share).toList();
  }

  void clear() {
    blocks.forEach(block -> block.vectors.close());
    blocks.clear();
    inAnnex.clear();
    places.clear();
  }

  /** Any thread may ask this. */
  long usedBytes() {
    return holder.usedBytes() + annex.usedBytes();
  }

  void close() {
    clear();
    annex.close();
    holder.close();
  }
}
