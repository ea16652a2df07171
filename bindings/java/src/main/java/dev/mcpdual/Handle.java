package dev.mcpdual;

import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** A client or a group in the core. If it becomes unreachable, it closes in the background. */
final class Handle implements AutoCloseable {
  private static Cleaner cleaner;

  /** One of the ways in which {@link Native} makes a handle. */
  interface Opener {
    byte[] open(long id);
  }

  final long id;
  private final Cleaner.Cleanable release;
  private volatile Fields lastDescription;

  Handle(Opener opener) {
    Library.load();
    Log.capture();
    Cleaner watcher = cleaner();
    long newId = Native.newId();
    McpException.check(opener.open(newId));
    id = newId;
    release = watcher.register(this, () -> Native.release(newId));
  }

  /** Not made with the class, which a lack of threads would then spoil for good. */
  static synchronized Cleaner cleaner() {
    if (cleaner == null) {
      try {
        cleaner = Cleaner.create();
      } catch (OutOfMemoryError cause) {
        throw McpException.noThread(cause);
      }
    }
    return cleaner;
  }

  Handle member(byte[] name) {
    Handle member = new Handle(newId -> Native.openMember(newId, id, name));
    Reference.reachabilityFence(this);
    return member;
  }

  Fields describe() {
    byte[] description = Native.describe(id);
    Reference.reachabilityFence(this);
    return description == null ? lastDescription : new Fields(description);
  }

  /** Waits for the close even on an interrupted thread, which is when a try block most needs it. */
  @Override
  public void close() {
    try {
      BlockingCall.runUninterruptibly(closeRequest());
    } catch (McpException error) {
      unlessClosed(error);
    } finally {
      release();
    }
  }

  CompletableFuture<Void> closeAsync() {
    CompletableFuture<Void> closing = AsyncCall.start(this::closeRequest, done -> null);
    release();
    return closing.exceptionally(
        error ->
            unlessClosed(
                error instanceof McpException own
                    ? own
                    : McpException.internal("cannot close the client", error)));
  }

  private Request closeRequest() {
    return new Request(this, "close", null, CallOptions.NONE, Map.of(), null);
  }

  private static Void unlessClosed(McpException error) {
    if (error.kind() != McpException.Kind.CLOSED) {
      throw error;
    }
    return null;
  }

  /** Lets go of the client, which closes once nothing else in the core uses it. */
  void release() {
    lastDescription = describe();
    release.clean();
  }
}
