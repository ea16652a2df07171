package dev.mcpdual.internal;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Takes the events of futures and virtual threads from one queue in the core.
 *
 * <p>Usually one worker both polls the queue and runs the user's code, since a hand-off would cost
 * more than the rest of a call. That code may block, so a watchdog adds workers whenever nobody has
 * polled for a few milliseconds. All threads end when they are idle, so that none holds the class
 * loader.
 */
final class Dispatcher {
  static final Dispatcher INSTANCE = new Dispatcher();

  private static final int EVENTS_AT_ONCE = 64;
  private static final long STALL_NANOS = TimeUnit.MILLISECONDS.toNanos(5);
  private static final long IDLE_NANOS = TimeUnit.SECONDS.toNanos(1);

  final long queue = Native.openQueue();
  private final Map<Long, Mailbox> calls = new ConcurrentHashMap<>();
  private final Executor threads =
      new ThreadPoolExecutor(
          0,
          Integer.MAX_VALUE,
          IDLE_NANOS,
          TimeUnit.NANOSECONDS,
          new SynchronousQueue<>(),
          Dispatcher::newThread);

  // The lock guards everything below.
  private final ReentrantLock lock = new ReentrantLock();
  private final Condition busy = lock.newCondition();
  private final ArrayDeque<Runnable> tasks = new ArrayDeque<>();
  private int workers;
  private long polls;
  private boolean polling;
  private boolean watched;
  private boolean watchdogSleeps;

  private Dispatcher() {}

  void start(Request request, Mailbox mailbox) {
    calls.put(mailbox.id, mailbox);
    try {
      // Start the threads first: if that fails, no tool must run, as its result would be lost.
      ensureThreads();
      request.start(queue, mailbox.id);
    } catch (RuntimeException | Error failure) {
      calls.remove(mailbox.id);
      throw failure;
    }
  }

  /** Cancels a call if it is still running. It still gets its last event. */
  void cancel(Mailbox mailbox) {
    if (calls.containsKey(mailbox.id)) {
      Native.cancel(queue, mailbox.id);
    }
  }

  private void ensureThreads() {
    lock.lock();
    try {
      if (workers == 0) {
        addWorker();
      }
      if (!polling) {
        wakeWatchdog();
      }
      if (!watched) {
        threads.execute(this::watch);
        watched = true;
      }
    } catch (OutOfMemoryError cause) {
      throw Errors.noThread(cause);
    } finally {
      lock.unlock();
    }
  }

  private void addWorker() {
    threads.execute(this::work);
    workers++;
  }

  private void work() {
    boolean idle = false;
    lock.lock();
    try {
      while (true) {
        Runnable task = tasks.poll();
        if (task != null) {
          run(task);
        } else if (polling || (idle && calls.isEmpty())) {
          return;
        } else {
          idle = !poll();
        }
      }
    } finally {
      workers--;
      lock.unlock();
    }
  }

  private void run(Runnable task) {
    wakeWatchdog();
    lock.unlock();
    try {
      task.run();
      // One call's code must not leave an interrupt for the next.
      Thread.interrupted();
    } finally {
      lock.lock();
    }
  }

  /** Returns whether there were any events. */
  private boolean poll() {
    List<Runnable> found = new ArrayList<>();
    polling = true;
    polls++;
    lock.unlock();
    try {
      List<Event> events = Event.poll(queue, EVENTS_AT_ONCE);
      for (Event event : events) {
        Runnable task = deliver(event);
        if (task != null) {
          found.add(task);
        }
      }
      return !events.isEmpty();
    } finally {
      lock.lock();
      polling = false;
      tasks.addAll(found);
    }
  }

  private Runnable deliver(Event event) {
    if (event.kind() == Event.Kind.LOG) {
      return () -> Log.write(event);
    }
    Mailbox mailbox = event.isLast() ? calls.remove(event.id()) : calls.get(event.id());
    return mailbox == null ? null : mailbox.post(event);
  }

  private void wakeWatchdog() {
    if (watchdogSleeps) {
      watchdogSleeps = false;
      busy.signal();
    }
  }

  private void watch() {
    lock.lock();
    try {
      while (workers > 0 || !calls.isEmpty() || !tasks.isEmpty()) {
        long before = polls;
        busy.awaitNanos(STALL_NANOS);
        if (polls != before) {
          continue;
        }
        if (!polling && (!calls.isEmpty() || !tasks.isEmpty())) {
          relieveWorkers();
        } else {
          watchdogSleeps = true;
          busy.awaitNanos(IDLE_NANOS);
          watchdogSleeps = false;
        }
      }
    } catch (InterruptedException stopped) {
      Thread.currentThread().interrupt();
    } finally {
      watched = false;
      lock.unlock();
    }
  }

  /** Doubles the workers at most, so a thousand blocked callbacks need only ten rounds of this. */
  private void relieveWorkers() throws InterruptedException {
    try {
      for (int wanted = Math.min(Math.max(workers, 1), tasks.size() + 1); wanted > 0; wanted--) {
        addWorker();
      }
    } catch (OutOfMemoryError noThread) {
      busy.awaitNanos(IDLE_NANOS);
    }
  }

  /** The thread inherits nothing from whichever caller happened to start it. */
  private static Thread newThread(Runnable work) {
    Thread thread = new Thread(null, work, "mcpdual-events", 0, false);
    thread.setDaemon(true);
    thread.setContextClassLoader(Dispatcher.class.getClassLoader());
    return thread;
  }
}
