package dev.mcpdual.internal;

import dev.mcpdual.Notification;
import java.lang.ref.Reference;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Function;
import java.util.function.Supplier;

/** The events of a subscription in the core, which ends if this becomes unreachable. */
public final class EventStream {
  private final Supplier<Request> nextEvent;
  private final Function<Fields, Notification> type;
  private final Runnable end;

  /** Waits whose future was completed early. The next call takes one over, so no event is lost. */
  private final Queue<EventWait> abandoned = new ConcurrentLinkedQueue<>();

  public EventStream(
      Handle client, long id, Supplier<Request> nextEvent, Function<Fields, Notification> type) {
    this.nextEvent = nextEvent;
    this.type = event -> event.flag("done") ? null : type.apply(event);
    end = client.unlistener(this, id);
  }

  public Notification next() {
    try {
      EventWait wait = abandoned.poll();
      return wait == null ? type.apply(BlockingCall.run(nextEvent.get())) : wait.take(this::keep);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  public CompletableFuture<Notification> nextAsync() {
    EventWait wait = abandoned.poll();
    if (wait == null) {
      wait = new EventWait(AsyncCall.start(nextEvent, type));
    }
    return wait.takeAsync(this::keep);
  }

  /** A pending future refers to this method, which keeps the stream from being collected. */
  private void keep(EventWait wait) {
    abandoned.add(wait);
  }

  public void close() {
    end.run();
  }
}
