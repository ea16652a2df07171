package dev.mcpdual.internal;

import dev.mcpdual.McpException;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** A client or a group in the core. If it becomes unreachable, it closes in the background. */
public final class Handle implements AutoCloseable {
  private static Cleaner cleaner;

  /** One of the ways in which {@link Native} makes a handle. */
  private interface Opener {
    byte[] open(long id);
  }

  final long id;
  private final Cleaner.Cleanable release;
  private volatile Fields lastDescription;

  private Handle(Opener opener) {
    Library.load();
    Log.capture();
    Cleaner watcher = cleaner();
    long newId = Native.newId();
    Errors.check(opener.open(newId));
    id = newId;
    release = watcher.register(this, () -> Native.release(newId));
  }

  /**
   * Made on first use: if a static initializer could not start its thread, the class would be
   * unusable for good.
   */
  private static synchronized Cleaner cleaner() {
    if (cleaner == null) {
      try {
        cleaner = Cleaner.create();
      } catch (OutOfMemoryError cause) {
        throw Errors.noThread(cause);
      }
    }
    return cleaner;
  }

  public static Handle client(byte[] options) {
    return new Handle(id -> Native.openClient(id, options));
  }

  public static Handle group(byte[] options) {
    return new Handle(id -> Native.openGroup(id, options));
  }

  /** The client of one of this group's servers. */
  public Handle member(String server) {
    byte[] name = server.getBytes(StandardCharsets.UTF_8);
    Handle member = new Handle(newId -> Native.openMember(newId, id, name));
    Reference.reachabilityFence(this);
    return member;
  }

  /** Returns what ends a subscription. It also runs by itself once {@code owner} is unreachable. */
  Runnable unlistener(Object owner, long subscription) {
    long client = id;
    return cleaner().register(owner, () -> Native.unlisten(client, subscription))::clean;
  }

  public Fields describe() {
    byte[] description = Native.describe(id);
    Reference.reachabilityFence(this);
    return description == null ? lastDescription : new Fields(description);
  }

  /** Waits even on an interrupted thread, so that a try block that an interrupt ended cleans up. */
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

  public CompletableFuture<Void> closeAsync() {
    CompletableFuture<Void> closing = AsyncCall.start(this::closeRequest, done -> null);
    release();
    return closing.exceptionally(
        error ->
            unlessClosed(
                error instanceof McpException own
                    ? own
                    : Errors.internal("cannot close the client", error)));
  }

  private Request closeRequest() {
    return new Request(this, "close", null, Map.of(), null, Map.of(), null);
  }

  private static Void unlessClosed(McpException error) {
    if (error.kind() != McpException.Kind.CLOSED) {
      throw error;
    }
    return null;
  }

  /** Lets go of the client, which closes once nothing else in the core uses it. */
  public void release() {
    lastDescription = describe();
    release.clean();
  }
}
