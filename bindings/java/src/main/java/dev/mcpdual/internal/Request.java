package dev.mcpdual.internal;

import dev.mcpdual.JsonConverter;
import dev.mcpdual.McpException;
import java.lang.ref.Reference;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;

/** An operation that is ready to start, and the user's code for its events. */
public final class Request {
  /** Answers the core's questions on one topic, with a value to write as JSON. */
  public interface Handler extends Function<Fields, Object> {}

  private final Handle handle;
  private final String operation;
  private final Map<String, ?> params;
  private final Map<String, Object> options;
  private final Consumer<Fields> progress;
  private final Map<Topic, Handler> handlers;
  private final JsonConverter converter;

  /** What an authorization handler threw. */
  private volatile Exception authCause;

  /** {@code params}, {@code progress} and {@code converter} may be null. */
  public Request(
      Handle handle,
      String operation,
      Map<String, ?> params,
      Map<String, Object> options,
      Consumer<Fields> progress,
      Map<Topic, Handler> handlers,
      JsonConverter converter) {
    this.handle = handle;
    this.operation = operation;
    this.params = params;
    this.options = options;
    this.progress = progress;
    this.handlers = handlers;
    this.converter = converter;
  }

  void start(long queue, long call) {
    byte[] error = Native.start(queue, call, handle.id, name(), paramsJson(), optionsJson());
    Reference.reachabilityFence(handle);
    Errors.check(error);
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
    boolean elicits = handlers.containsKey(Topic.ELICITATION);
    Map<String, Object> all = elicits ? Values.with(options, "elicitation", true) : options;
    return all.isEmpty() ? null : JsonWriter.bytes(all, converter);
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
      progress.accept(body);
      return null;
    }
    Topic topic = topicNamed(body.string("topic"));
    return JsonWriter.bytes(answer(topic, body.fields("question")), converter);
  }

  private static Topic topicNamed(String name) {
    for (Topic topic : Topic.values()) {
      if (topic.coreName.equals(name)) {
        return topic;
      }
    }
    throw Errors.internal("the native library asked about the unknown topic " + name, null);
  }

  private Object answer(Topic topic, Fields question) {
    Handler handler = handlers.get(topic);
    if (handler == null) {
      throw Errors.config("the call has no handler for " + topic);
    }
    try {
      return handler.apply(question);
    } catch (Exception thrown) {
      boolean interrupted =
          thrown instanceof InterruptedException || Thread.currentThread().isInterrupted();
      if (interrupted || !topic.isAuth) {
        throw thrown;
      }
      // Cancelling the call would also fail it for a group's other servers, so the core decides.
      authCause = thrown;
      return Map.of("error", thrown.toString());
    }
  }

  /** The result that the last event holds, unless it holds an error. */
  Fields outcome(Event last) {
    try {
      Errors.check(last.kind() == Event.Kind.FAILURE ? last.body() : null);
    } catch (McpException error) {
      if (authCause != null && error.kind() == McpException.Kind.AUTH) {
        error.initCause(authCause);
      }
      throw error;
    }
    return new Fields(last.body());
  }
}
