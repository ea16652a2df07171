package dev.mcpdual;

import java.lang.ref.Reference;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/** An operation that is ready to start, and the user's code for its events. */
final class Request {
  /** Answers the core's questions on one topic, with a value to write as JSON. */
  interface Handler extends Function<Fields, Object> {}

  /** The core must hear of their failures, since a group's other servers may share the call. */
  private static final Set<String> AUTH_TOPICS =
      Set.of("token", "authorize", "loadLogin", "saveLogin");

  private final Handle handle;
  private final String operation;
  private final Map<String, ?> params;
  private final CallOptions options;
  private final Map<String, Handler> handlers;
  private final JsonConverter converter;

  /** What an authorization handler threw. */
  private volatile Exception authCause;

  /**
   * {@code handlers} are the client's, by topic. {@code params} and {@code converter} may be null.
   */
  Request(
      Handle handle,
      String operation,
      Map<String, ?> params,
      CallOptions options,
      Map<String, Handler> handlers,
      JsonConverter converter) {
    this.handle = handle;
    this.operation = operation;
    this.params = options.paramsWith(params);
    this.options = options;
    this.handlers = options.handlersOver(handlers);
    this.converter = converter;
  }

  void start(long queue, long call) {
    byte[] error = Native.start(queue, call, handle.id, name(), paramsJson(), optionsJson());
    Reference.reachabilityFence(handle);
    McpException.check(error);
  }

  void run(DirectCall listener) {
    Native.run(handle.id, name(), paramsJson(), optionsJson(), listener);
    Reference.reachabilityFence(handle);
  }

  private byte[] name() {
    return operation.getBytes(StandardCharsets.UTF_8);
  }

  private byte[] paramsJson() {
    return params == null ? null : JsonWriter.bytes(params, converter);
  }

  private byte[] optionsJson() {
    return options.encode(handlers.containsKey(Elicitation.TOPIC), converter);
  }

  /** Handles an event of a call that was started on {@code queue}. */
  void react(long queue, Event event) {
    byte[] answer = handle(event);
    if (answer != null) {
      Native.answer(queue, event.id(), answer);
    }
  }

  /** Runs the user's code for progress or a question, and returns the answer to a question. */
  byte[] handle(Event event) {
    Fields body = new Fields(event.body());
    if (event.kind() == Event.Kind.PROGRESS) {
      options.progress().accept(new Progress(body));
      return null;
    }
    return JsonWriter.bytes(answer(body.string("topic"), body.fields("question")), converter);
  }

  private Object answer(String topic, Fields question) {
    Handler handler = handlers.get(topic);
    if (handler == null) {
      throw McpException.config("the call has no handler for " + topic);
    }
    try {
      return handler.apply(question);
    } catch (Exception thrown) {
      boolean interrupted =
          thrown instanceof InterruptedException || Thread.currentThread().isInterrupted();
      if (interrupted || !AUTH_TOPICS.contains(topic)) {
        throw thrown;
      }
      authCause = thrown;
      return Map.of("error", thrown.toString());
    }
  }

  /** The result that the last event holds, unless it holds an error. */
  Fields outcome(Event last) {
    try {
      McpException.check(last.kind() == Event.Kind.FAILURE ? last.body() : null);
    } catch (McpException error) {
      if (authCause != null && error.kind() == McpException.Kind.AUTH) {
        error.initCause(authCause);
      }
      throw error;
    }
    return new Fields(last.body());
  }
}
