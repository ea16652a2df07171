package dev.mcpdual.internal;

import dev.mcpdual.McpException;
import dev.mcpdual.Notification;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;

/**
 * A wait for a subscription's next event. It outlives a future that is completed early, since the
 * core may already have given it the event.
 */
final class EventWait {
  private final CompletableFuture<Notification> outcome;
  private final AtomicReference<Taker> taker = new AtomicReference<>();

  EventWait(CompletableFuture<Notification> outcome) {
    this.outcome = outcome;
    outcome.whenComplete((event, error) -> deliver());
  }

  /** If the future is completed early, {@code keep} gets this wait for another to take. */
  CompletableFuture<Notification> takeAsync(Consumer<EventWait> keep) {
    Taker future = new Taker(keep);
    taker.set(future);
    deliver();
    return future;
  }

  /** An interrupt gives the wait up, and stays set. */
  Notification take(Consumer<EventWait> keep) {
    CompletableFuture<Notification> future = takeAsync(keep);
    try {
      return future.get();
    } catch (InterruptedException interrupt) {
      Thread.currentThread().interrupt();
      future.completeExceptionally(
          new McpException(McpException.Kind.CANCELLED, "the thread was interrupted", null));
      return joined(future);
    } catch (ExecutionException failed) {
      return joined(future);
    }
  }

  private static Notification joined(CompletableFuture<Notification> future) {
    try {
      return future.join();
    } catch (CompletionException failed) {
      throw failed.getCause() instanceof RuntimeException cause ? cause : failed;
    }
  }

  private void deliver() {
    Taker future = outcome.isDone() ? taker.getAndSet(null) : null;
    if (future != null) {
      outcome.whenComplete(future::settle);
    }
  }

  private final class Taker extends CompletableFuture<Notification> {
    private final Consumer<EventWait> keep;

    Taker(Consumer<EventWait> keep) {
      this.keep = keep;
    }

    void settle(Notification event, Throwable error) {
      if (error == null) {
        super.complete(event);
      } else {
        super.completeExceptionally(error);
      }
    }

    /**
     * Hands the wait back. This precedes completion, so that a thread woken by it can take the wait
     * over.
     */
    private boolean giveUp() {
      boolean inTime = taker.compareAndSet(this, null);
      if (inTime) {
        keep.accept(EventWait.this);
      }
      return inTime;
    }

    @Override
    public boolean cancel(boolean mayInterruptIfRunning) {
      return giveUp() ? super.cancel(mayInterruptIfRunning) : isCancelled();
    }

    @Override
    public boolean complete(Notification value) {
      return giveUp() && super.complete(value);
    }

    @Override
    public boolean completeExceptionally(Throwable error) {
      Objects.requireNonNull(error);
      return giveUp() && super.completeExceptionally(error);
    }
  }
}
