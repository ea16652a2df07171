package dev.mcpdual;

import dev.mcpdual.internal.EventStream;
import dev.mcpdual.internal.Fakes;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * A server's changes as they happen. After a broken stream it reconnects, and gives an event that
 * says so with {@link Notification#missed()}.
 *
 * <p>Any thread may close it, which ends the iteration.
 */
public final class Subscription implements Iterable<Notification>, AutoCloseable {
  private final Filter acknowledged;
  private final Supplier<Notification> take;
  private final Supplier<CompletableFuture<Notification>> takeAsync;
  private final Runnable end;
  private volatile boolean closed;

  Subscription(Filter acknowledged, EventStream events) {
    this.acknowledged = acknowledged;
    take = events::next;
    takeAsync = events::nextAsync;
    end = events::close;
  }

  private Subscription(Filter acknowledged, Queue<Notification> events) {
    this.acknowledged = acknowledged;
    take = events::poll;
    takeAsync = () -> Fakes.completed(events::poll);
    end = events::clear;
  }

  /**
   * Makes a subscription with no server behind it, as for a fake client to return.
   *
   * @param acknowledged what {@link #acknowledged()} returns
   * @param events the events that it gives before it ends
   * @return the subscription
   */
  public static Subscription of(Filter acknowledged, List<Notification> events) {
    return new Subscription(acknowledged, new ConcurrentLinkedQueue<>(events));
  }

  /** {@return the part of the filter that the server agreed to} */
  public Filter acknowledged() {
    return acknowledged;
  }

  /** {@return the next event, once there is one, or null after the last} */
  public Notification next() {
    return closed ? null : take.get();
  }

  /**
   * {@return a future of the next event, or of null after the last} Cancelling it or timing it out
   * loses no event.
   */
  public CompletableFuture<Notification> nextAsync() {
    return closed ? CompletableFuture.completedFuture(null) : takeAsync.get();
  }

  /** {@return the remaining events} The stream blocks while it waits for each. */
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
