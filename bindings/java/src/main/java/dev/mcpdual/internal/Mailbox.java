package dev.mcpdual.internal;

import java.util.ArrayDeque;
import java.util.concurrent.locks.LockSupport;

/** The events of one call on the {@link Dispatcher}, in order. */
class Mailbox {
  /** With more events than this waiting, the handler counts as being behind. */
  private static final int BACKLOG = 16;

  final long id = Native.newId();
  private final ArrayDeque<Event> events = new ArrayDeque<>(2);
  private boolean paused;
  private volatile Thread waiter;

  /** Adds an event. Returns work that a thread must then do, or null. */
  Runnable post(Event event) {
    synchronized (this) {
      if (event.kind() == Event.Kind.FAILURE) {
        // A timeout or a close must not wait until a slow handler has seen every report.
        while (events.size() > BACKLOG && events.peek().kind() == Event.Kind.PROGRESS) {
          events.poll();
        }
      }
      events.add(event);
      if (events.size() > BACKLOG && !paused) {
        paused = true;
        Native.pauseProgress(Dispatcher.INSTANCE.queue, id);
      }
    }
    LockSupport.unpark(waiter);
    return null;
  }

  final synchronized boolean isEmpty() {
    return events.isEmpty();
  }

  final synchronized Event poll() {
    Event event = events.poll();
    if (paused && events.isEmpty()) {
      paused = false;
      Native.resumeProgress(Dispatcher.INSTANCE.queue, id);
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
