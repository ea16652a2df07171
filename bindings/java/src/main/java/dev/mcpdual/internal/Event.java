package dev.mcpdual.internal;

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
    LOG,
    TICK
  }

  private static final Kind[] KINDS = Kind.values();

  /** How often a wait looks for log records. */
  private static final int TICK_MILLIS = 100;

  static Event of(long tag, byte[] body) {
    return new Event(tag >> 3, KINDS[(int) tag & 7], body);
  }

  /** Waits one tick at most, and takes up to {@code most} events. */
  static List<Event> poll(long queue, int most) {
    long[] tags = new long[most];
    byte[][] bodies = new byte[most][];
    int count = Native.poll(queue, TICK_MILLIS, tags, bodies);
    if (count < 0) {
      throw Errors.internal("mcpdual lost a call's events", null);
    }
    List<Event> events = new ArrayList<>(count);
    for (int i = 0; i < count; i++) {
      if (bodies[i] != null) {
        events.add(of(tags[i], bodies[i]));
      }
    }
    return events;
  }

  boolean isLast() {
    return kind == Kind.RESULT || kind == Kind.FAILURE;
  }
}
