package dev.mcpdual;

import java.util.ArrayList;
import java.util.List;

/** Something that happened to the call {@code id}, or a log record of that level. */
record Event(long id, Kind kind, byte[] body) {
  /** In the order of the constants in {@code events.rs}. */
  enum Kind {
    RESULT,
    FAILURE,
    PROGRESS,
    QUESTION,
    LOG
  }

  private static final Kind[] KINDS = Kind.values();

  /** How often a wait looks for an interrupt, and for log records. */
  private static final int TICK_MILLIS = 100;

  /** Waits one tick at most, and takes up to {@code most} events. */
  static List<Event> poll(long queue, int most) {
    long[] tags = new long[most];
    byte[][] bodies = new byte[most][];
    int count = Native.poll(queue, TICK_MILLIS, tags, bodies);
    if (count < 0) {
      throw McpException.internal("mcpdual lost a call's events", null);
    }
    List<Event> events = new ArrayList<>(count);
    for (int i = 0; i < count; i++) {
      if (bodies[i] != null) {
        events.add(new Event(tags[i] >> 3, KINDS[(int) tags[i] & 7], bodies[i]));
      }
    }
    return events;
  }

  boolean isLast() {
    return kind == Kind.RESULT || kind == Kind.FAILURE;
  }
}
