package io.tensorscope.internal;

import static io.tensorscope.internal.CollectionPacer.Suspects.NEW_SCOPES;
import static io.tensorscope.internal.CollectionPacer.Suspects.NEW_TENSORS;
import static io.tensorscope.internal.CollectionPacer.Suspects.SURVIVORS;
import static org.assertj.core.api.Assertions.assertThat;

import io.tensorscope.internal.CollectionPacer.Suspects;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class CollectionPacerTest {
  private static final long MILLISECOND = 1_000_000;

  /** The clock may start anywhere, and wrap. */
  private long now = Long.MAX_VALUE - 5000 * MILLISECOND;

  private final CollectionPacer pacer = new CollectionPacer(now);

  /**
   * Meets a shortage every 10 ms, and counts the collections, which take 100 ms and are in vain.
   */
  private int collectionsWithin(long millis, Suspects suspects) {
    int count = 0;
    for (long end = now + millis * MILLISECOND; now - end < 0; now += 10 * MILLISECOND) {
      if (pacer.allows(suspects, now)) {
        pacer.collected(now, now + 100 * MILLISECOND, false);
        now += 100 * MILLISECOND;
        count++;
      }
    }
    return count;
  }

  @Test
  void survivorsGetTwoCollectionsAfterEachCalm() {
    for (int spell = 0; spell < 5; spell++) {
      assertThat(collectionsWithin(1000, SURVIVORS)).isEqualTo(2);
      now += 10_000 * MILLISECOND;
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"NEW_SCOPES", "SURVIVORS"})
  void overloadIsNotMadeMuchWorse(Suspects suspects) {
    assertThat(collectionsWithin(60_000, suspects))
        .as("a twentieth, and savings")
        .isBetween(30, 37);
    assertThat(collectionsWithin(600_000, suspects)).as("a two-hundredth").isBetween(28, 32);
  }

  @Test
  void newOwnersDoNotWaitForThePause() {
    collectionsWithin(500, SURVIVORS);
    assertThat(pacer.allows(SURVIVORS, now)).isFalse();
    assertThat(pacer.allows(NEW_SCOPES, now)).isTrue();
    collectionsWithin(100_000, NEW_SCOPES);
    assertThat(pacer.allows(NEW_TENSORS, now)).isTrue();
  }

  @Test
  void fruitfulCollectionsAreNeverHeldBack() {
    for (int i = 0; i < 1000; i++) {
      assertThat(pacer.allows(SURVIVORS, now)).isTrue();
      pacer.collected(now, now += 100 * MILLISECOND, true);
    }
  }
}
