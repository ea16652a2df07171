package dev.mcpdual;

import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.util.Iterator;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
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
  private final Cleaner.Cleanable end;
  private volatile boolean closed;

  Subscription(McpOperations client, Handle handle, Fields result) {
    long clientId = handle.id;
    long id = result.integer("subscription");
    this.client = client;
    acknowledged = new Filter(result.fields("notifications"));
    params = Map.of("subscription", id);
    end = Handle.cleaner().register(this, () -> Native.unlisten(clientId, id));
  }

  /** {@return the part of the filter that the server agreed to} */
  public Filter acknowledged() {
    return acknowledged;
  }

  /** {@return the next event, once there is one, or null after the last} */
  public Notification next() {
    try {
      return closed ? null : client.call("nextEvent", params, CallOptions.NONE, this::event);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /** {@return a future of the next event, or of null after the last} */
  public CompletableFuture<Notification> nextAsync() {
    return closed
        ? CompletableFuture.completedFuture(null)
        : client.callAsync("nextEvent", params, CallOptions.NONE, this::event);
  }

  /** Not static, so that a waiting future keeps the subscription from being cleaned up. */
  private Notification event(Fields event) {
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
    end.clean();
  }
}
