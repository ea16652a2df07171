package dev.mcpdual.internal;

import java.util.ArrayDeque;
import java.util.concurrent.locks.LockSupport;

/** The events of one call on the {@link Dispatcher}, in order. */
class Mailbox {
  /** Like the core, this drops the oldest progress when it comes faster than it is taken. */
  private static final long MOST_BYTES = 16 << 20;

  /** A timeout or a close must not wait for a slow callback to get through a flood. */
  private static final int MOST_BEFORE_FAILURE = 16;

  private static final int OVERHEAD_BYTES = 64;

  final long id = Native.newId();
  private final ArrayDeque<Event> events = new ArrayDeque<>(2);
  private long bytes;
  private volatile Thread waiter;

  /** Adds an event. Returns work that a thread must then do, or null. */
  Runnable post(Event event) {
    synchronized (this) {
      int most = event.kind() == Event.Kind.FAILURE ? MOST_BEFORE_FAILURE : Integer.MAX_VALUE;
      while ((bytes > MOST_BYTES || events.size() > most)
          && events.peek().kind() == Event.Kind.PROGRESS) {
        poll();
      }
      events.add(event);
      bytes += event.body().length + OVERHEAD_BYTES;
    }
    LockSupport.unpark(waiter);
    return null;
  }

  final synchronized boolean isEmpty() {
    return events.isEmpty();
  }

  final synchronized Event poll() {
    Event event = events.poll();
    if (event != null) {
      bytes -= event.body().length + OVERHEAD_BYTES;
    }
    return event;
  }

  /** Waits for an event, or returns null for an interrupt. Either way an interrupt stays set. */
  final Event take(boolean interruptible) {
    waiter = Thread.currentThread();
    boolean interrupted = false;
    try {
      while (true) {
        interrupted |= Thread.interrupted();
        if (interrupted && interruptible) {
          return null;
        }
        Event event = poll();
        if (event != null) {
          return event;
        }
        LockSupport.park(this);
      }
    } finally {
      waiter = null;
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
