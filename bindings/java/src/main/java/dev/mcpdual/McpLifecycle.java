package dev.mcpdual;

import dev.mcpdual.internal.AsyncCall;
import dev.mcpdual.internal.BlockingCall;
import dev.mcpdual.internal.Errors;
import dev.mcpdual.internal.Fields;
import dev.mcpdual.internal.Handle;
import dev.mcpdual.internal.JsonWriter;
import dev.mcpdual.internal.Request;
import dev.mcpdual.internal.Topic;
import dev.mcpdual.internal.Values;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** How a client or a group starts and ends. It is safe to use from any thread. */
public abstract sealed class McpLifecycle extends McpSettings implements McpOperations
    permits McpClientAdapter, McpGroup {
  private final Object lock = new Object();
  private final Map<String, Object> options;
  private volatile Map<Topic, Request.Handler> handlers = Map.of();
  private volatile JsonConverter converter;
  private volatile Handle handle;

  /** Whether the handle is in use, so that the options can no longer change. */
  private volatile boolean inUse;

  /** Whether the handle came from a group. Such a client's options can never change. */
  private boolean adopted;

  private boolean closed;

  McpLifecycle(Map<String, Object> target) {
    options = target;
  }

  /** Creates the client or the group in the core, from its options as JSON. */
  abstract Handle open(byte[] config);

  final void adopt(Handle member, McpLifecycle group) {
    synchronized (lock) {
      handle = member;
      handlers = group.handlers;
      converter = group.converter;
      adopted = true;
      inUse = true;
    }
  }

  @Override
  public final void start() {
    Handle starting = handle();
    try {
      BlockingCall.run(request(starting, "connect", null, CallOptions.NONE));
    } catch (McpException failure) {
      allowChanges(starting);
      throw failure;
    }
  }

  @Override
  public final CompletableFuture<Void> startAsync() {
    return AsyncCall.start(
        () -> request(handle(), "connect", null, CallOptions.NONE), done -> null);
  }

  @Override
  public final void close() {
    Handle last = markClosed();
    if (last != null) {
      last.close();
    }
  }

  @Override
  public final CompletableFuture<Void> closeAsync() {
    Handle last = markClosed();
    return last == null ? CompletableFuture.completedFuture(null) : last.closeAsync();
  }

  private Handle markClosed() {
    synchronized (lock) {
      closed = true;
      inUse = false;
      return handle;
    }
  }

  private void allowChanges(Handle failed) {
    synchronized (lock) {
      if (handle == failed && !adopted && failed.describe().get("era") == null) {
        inUse = false;
      }
    }
  }

  @Override
  final void set(String name, Object value) {
    synchronized (lock) {
      checkOpen();
      if (inUse) {
        throw Errors.config("options must be set before start() or the first call");
      }
      if (handle != null) {
        handle.release();
        handle = null;
      }
      if (value == null) {
        options.remove(name);
      } else {
        options.put(name, value);
      }
    }
  }

  @Override
  final void setHandler(Topic topic, Request.Handler handler) {
    synchronized (lock) {
      handlers = Values.with(handlers, topic, handler);
    }
  }

  /**
   * Writes your own types as JSON, in place of mcpdual's Jackson: in arguments, parameters, {@code
   * _meta} and answers to questions. Unlike an option, this may change at any time.
   *
   * @param converter such as {@code mapper::writeValueAsString}, or null for none
   */
  public final void setJsonConverter(JsonConverter converter) {
    this.converter = converter;
  }

  final Object option(String name) {
    synchronized (lock) {
      return options.get(name);
    }
  }

  final Map<String, Object> copyOfOptions() {
    synchronized (lock) {
      return new HashMap<>(options);
    }
  }

  final String target() {
    Fields known = description();
    return known == null ? "not started" : known.string("target");
  }

  /** What the core knows of this client, or null if it has not been made yet. */
  final Fields description() {
    Handle current = handle;
    return current == null ? null : current.describe();
  }

  final Handle handle() {
    Handle current = handle;
    if (current != null && inUse) {
      return current;
    }
    synchronized (lock) {
      checkOpen();
      if (handle == null) {
        handle = newHandle();
      }
      inUse = true;
      return handle;
    }
  }

  final Handle newHandle() {
    synchronized (lock) {
      checkOpen();
      return open(JsonWriter.bytes(options, converter));
    }
  }

  final Request request(
      Handle target, String operation, Map<String, ?> params, CallOptions callOptions) {
    return callOptions.request(target, operation, params, handlers, converter);
  }

  final <T> T call(
      String operation, Map<String, ?> params, CallOptions options, Function<Fields, T> type) {
    return type.apply(BlockingCall.run(request(handle(), operation, params, options)));
  }

  final <T> CompletableFuture<T> callAsync(
      String operation, Map<String, ?> params, CallOptions options, Function<Fields, T> type) {
    return AsyncCall.start(() -> request(handle(), operation, params, options), type);
  }

  private void checkOpen() {
    if (closed) {
      throw new McpException(McpException.Kind.CLOSED, "the client is closed", null);
    }
  }
}
