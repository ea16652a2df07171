package dev.mcpdual.internal;

import dev.mcpdual.McpException;
import dev.mcpdual.Subscription;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Runs a request for a caller who holds a future. Its events are handled one at a time, in order.
 */
public final class AsyncCall<T> extends Mailbox implements Runnable {
  private final Request request;
  private final Function<Fields, T> type;
  private final Outcome future = new Outcome();

  /** Whether a thread is handling events, or is about to. */
  private boolean scheduled;

  private volatile boolean ended;

  /**
   * Set when the host completes or cancels the future. The error with which the core then ends the
   * call must not replace the host's outcome.
   */
  private volatile boolean claimed;

  private AsyncCall(Request request, Function<Fields, T> type) {
    this.request = request;
    this.type = type;
  }

  /** An error in making or starting the request fails the future, like any other. */
  public static <T> CompletableFuture<T> start(
      Supplier<Request> request, Function<Fields, T> type) {
    try {
      AsyncCall<T> call = new AsyncCall<>(request.get(), type);
      Dispatcher.INSTANCE.start(call.request, call);
      return call.future;
    } catch (McpException error) {
      return CompletableFuture.failedFuture(error);
    }
  }

  @Override
  synchronized Runnable post(Event event) {
    super.post(event);
    ended |= event.isLast();
    boolean wasScheduled = scheduled;
    scheduled = true;
    return wasScheduled ? null : this;
  }

  @Override
  public void run() {
    for (Event event = next(); event != null; event = next()) {
      // A handler may wait long for a person. If the call ends meanwhile, another thread must
      // report that.
      boolean handedOver = event.kind() == Event.Kind.QUESTION && handOver();
      handle(event);
      if (handedOver) {
        return;
      }
    }
  }

  private synchronized Event next() {
    Event event = poll();
    scheduled = event != null;
    return event;
  }

  /**
   * Lets another thread handle the events that come later. Returns false if some are already
   * waiting.
   */
  private synchronized boolean handOver() {
    scheduled = !isEmpty();
    return !scheduled;
  }

  private void handle(Event event) {
    try {
      if (event.isLast()) {
        finish(event);
      } else if (!claimed && !(ended && event.kind() == Event.Kind.QUESTION)) {
        request.react(Dispatcher.INSTANCE.queue, event);
      }
    } catch (Throwable thrown) {
      if (!claimed) {
        future.completeExceptionally(thrown);
      }
    }
  }

  private void finish(Event last) {
    T result = type.apply(request.outcome(last));
    if ((claimed || !future.complete(result)) && result instanceof Subscription unwanted) {
      unwanted.close();
    }
  }

  /** Cancels before the future completes, since its dependent stages may block. */
  private void claim() {
    claimed = true;
    Dispatcher.INSTANCE.cancel(this);
  }

  /**
   * A future that cancels its request if it is completed early in any way, such as by {@code
   * orTimeout}.
   */
  private final class Outcome extends CompletableFuture<T> {
    @Override
    public boolean cancel(boolean mayInterruptIfRunning) {
      claim();
      return super.cancel(mayInterruptIfRunning);
    }

    @Override
    public boolean complete(T value) {
      claim();
      return super.complete(value);
    }

    @Override
    public boolean completeExceptionally(Throwable error) {
      Objects.requireNonNull(error);
      claim();
      return super.completeExceptionally(error);
    }
  }
}
