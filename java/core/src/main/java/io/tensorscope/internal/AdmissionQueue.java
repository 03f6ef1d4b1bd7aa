package io.tensorscope.internal;

import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Set;

/**
 * The reservations that wait under one limit, in order of arrival. Only the first may try, so that
 * small requests cannot starve a large one, and those whose own memory it waits for.
 */
final class AdmissionQueue {
  /** For scopes with no limit or reservation above them. */
  static final AdmissionQueue PROCESS = new AdmissionQueue();

  /** Made on first use, since every scope with a limit has a queue. */
  private Set<Admission> waiting;

  /** Lets the closing of a scope skip the lock. */
  private volatile Admission first;

  synchronized void join(Admission admission) {
    waiting = waiting == null ? new LinkedHashSet<>() : waiting;
    waiting.add(admission);
    first = first == null ? admission : first;
  }

  void leave(Admission admission) {
    synchronized (this) {
      waiting.remove(admission);
      first = waiting.isEmpty() ? null : waiting.iterator().next();
    }
    wakeFirst();
  }

  Admission first() {
    return first;
  }

  /** The bytes of the granted reservations whose users are waiting here for more. */
  long reservedByWaiters() {
    Set<ScopeState> held = new HashSet<>();
    synchronized (this) {
      for (Admission admission : waiting) {
        held.add(admission.heldReservation());
      }
    }
    held.remove(null);
    long bytes = 0;
    for (ScopeState scope : held) {
      bytes += LifetimeCalls.scopeCost(scope.handle);
    }
    return bytes;
  }

  synchronized int countAhead(Admission admission) {
    int ahead = 0;
    for (Iterator<Admission> all = waiting.iterator(); all.hasNext() && all.next() != admission; ) {
      ahead++;
    }
    return ahead;
  }

  /** Says that memory may have come free. */
  void wakeFirst() {
    Admission next = first;
    if (next != null) {
      next.wake();
    }
  }
}
