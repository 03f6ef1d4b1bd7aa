package io.tensorscope.internal;

/** Keeps collections that free too little from being repeated often. Times are in nanoseconds. */
final class CollectionPacer {
  private static final long SECOND = 1_000_000_000;

  /** A program that is refused often drops what it holds and tries again, so it gets two. */
  private static final int FRUITLESS_BEFORE_PAUSE = 2;

  private static final long SHORTEST_PAUSE = SECOND;

  /** This long with no shortage ends a spell of them. It is also the most time that is saved up. */
  private static final long CALM = 10 * SECOND;

  // Fruitless collections may take one part in so many of the time. A long spell is overload, which
  // they only make worse.
  private static final long SHARE = 20;
  private static final long LONG_SPELL = 60 * SECOND;
  private static final long SHARE_IN_LONG_SPELL = 200;

  /** Which owners would have to be unreachable for a collection to make room. */
  enum Suspects {
    /** Being dropped is the usual end of an unscoped tensor. */
    NEW_TENSORS,
    /** These are more often requests in progress. */
    NEW_SCOPES,
    /** The last collection found them alive. */
    SURVIVORS
  }

  private int fruitlessInARow;
  private long spellStart;
  private long lastShortage;
  private long lastCollection;
  private long paidUntil;

  CollectionPacer(long now) {
    lastShortage = now - CALM;
    paidUntil = now - CALM;
  }

  /** Notes a shortage, and returns whether to collect for it. */
  boolean allows(Suspects suspects, long now) {
    boolean hasTime = now - paidUntil >= 0;
    boolean wasCalm = now - lastShortage >= CALM;
    lastShortage = now;
    spellStart = wasCalm ? now : spellStart;
    if (suspects == Suspects.NEW_TENSORS
        || (hasTime && (wasCalm || suspects == Suspects.NEW_SCOPES))) {
      fruitlessInARow = 0;
    }
    return fruitlessInARow < FRUITLESS_BEFORE_PAUSE
        || (hasTime && now - lastCollection >= SHORTEST_PAUSE);
  }

  /** Notes a collection, and whether it made room. */
  void collected(long start, long end, boolean wasFruitful) {
    lastShortage = end;
    lastCollection = end;
    if (wasFruitful) {
      fruitlessInARow = 0;
      spellStart = end;
      return;
    }
    fruitlessInARow = Math.min(fruitlessInARow + 1, FRUITLESS_BEFORE_PAUSE);
    long share = start - spellStart < LONG_SPELL ? SHARE : SHARE_IN_LONG_SPELL;
    paidUntil = start + Math.max(paidUntil - start, -CALM) + share * (end - start);
  }
}
