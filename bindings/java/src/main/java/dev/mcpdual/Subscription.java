package dev.mcpdual;

import dev.mcpdual.internal.EventWait;
import dev.mcpdual.internal.Fields;
import dev.mcpdual.internal.Handle;
import java.lang.ref.Reference;
import java.util.Iterator;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;

/**
 * A server's changes as they happen. After a broken stream it reconnects, and gives an event that
 * is {@link Notification#missed()}.
 *
 * <p>Any thread may close it, which ends the iteration.
 */
public final class Subscription implements Iterable<Notification>, AutoCloseable {
  private final McpOperations client;
  private final Filter acknowledged;
  private final Map<String, Long> params;
  private final Runnable end;
  private volatile boolean closed;

  /** Waits whose future was completed early. The next call takes one over, so no event is lost. */
  private final Queue<EventWait> abandoned = new ConcurrentLinkedQueue<>();

  Subscription(McpOperations client, Handle handle, Fields result) {
    long id = result.integer("subscription");
    this.client = client;
    acknowledged = new Filter(result.fields("notifications"));
    params = Map.of("subscription", id);
    end = handle.unlistener(this, id);
  }

  /** {@return the part of the filter that the server agreed to} */
  public Filter acknowledged() {
    return acknowledged;
  }

  /** {@return the next event, once there is one, or null after the last} */
  public Notification next() {
    if (closed) {
      return null;
    }
    try {
      EventWait wait = abandoned.poll();
      return wait == null
          ? client.call("nextEvent", params, CallOptions.NONE, Subscription::event)
          : wait.take(this::keep);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /**
   * {@return a future of the next event, or of null after the last} Cancelling it or timing it out
   * loses no event.
   */
  public CompletableFuture<Notification> nextAsync() {
    if (closed) {
      return CompletableFuture.completedFuture(null);
    }
    EventWait wait = abandoned.poll();
    if (wait == null) {
      wait =
          new EventWait(
              client.callAsync("nextEvent", params, CallOptions.NONE, Subscription::event));
    }
    return wait.takeAsync(this::keep);
  }

  /** A pending future refers to this method, which keeps the subscription from being collected. */
  private void keep(EventWait wait) {
    abandoned.add(wait);
  }

  private static Notification event(Fields event) {
    return event.flag("done") ? null : new Notification(event);
  }

  /** {@return the events that are yet to be taken, for which it blocks} */
  public Stream<Notification> stream() {
    return Stream.generate(this::next).takeWhile(Objects::nonNull);
  }

  @Override
  public Iterator<Notification> iterator() {
    return stream().iterator();
  }

  /** Ends the subscription. */
  @Override
  public void close() {
    closed = true;
    end.run();
  }
}
