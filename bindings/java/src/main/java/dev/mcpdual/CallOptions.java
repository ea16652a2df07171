package dev.mcpdual;

import dev.mcpdual.internal.Fields;
import dev.mcpdual.internal.Handle;
import dev.mcpdual.internal.Request;
import dev.mcpdual.internal.Topic;
import dev.mcpdual.internal.Values;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Options for one call. It is immutable: each method returns a changed copy.
 *
 * <pre>{@code
 * client.callTool("build", Map.of(), new CallOptions().timeout(Duration.ofMinutes(20)));
 * }</pre>
 */
public final class CallOptions {
  static final CallOptions NONE = new CallOptions();

  private final Map<String, Object> options;

  /** The settings that the protocol sends as parameters of the operation, such as a cursor. */
  private final Map<String, Object> params;

  private final Consumer<Fields> progress;
  private final Request.Handler elicitation;

  /** The defaults. */
  public CallOptions() {
    this(Map.of(), Map.of(), null, null);
  }

  private CallOptions(
      Map<String, Object> options,
      Map<String, Object> params,
      Consumer<Fields> progress,
      Request.Handler elicitation) {
    this.options = options;
    this.params = params;
    this.progress = progress;
    this.elicitation = elicitation;
  }

  /**
   * Limits this call. Progress restarts the time, and waiting for a person stops it.
   *
   * @param limit how long the server may be silent
   * @return the changed options
   */
  public CallOptions timeout(Duration limit) {
    return option("timeout", Values.millis(limit));
  }

  /**
   * Limits this call however much progress it reports.
   *
   * @param limit how long it may take in all
   * @return the changed options
   */
  public CallOptions maxTimeout(Duration limit) {
    return option("maxTimeout", Values.millis(limit));
  }

  /**
   * Sends HTTP headers with this call, which then bypasses the cache.
   *
   * @param headers values by name
   * @return the changed options
   */
  public CallOptions headers(Map<String, String> headers) {
    return option("headers", new LinkedHashMap<>(headers));
  }

  /**
   * Adds to the request's {@code _meta}. The call then bypasses the cache.
   *
   * @param meta values by key
   * @return the changed options
   */
  public CallOptions meta(Map<String, ?> meta) {
    return option("meta", new LinkedHashMap<>(meta));
  }

  /**
   * Passes on a W3C trace context.
   *
   * @param context {@code traceparent}, and optionally {@code tracestate} and {@code baggage}
   * @return the changed options
   */
  public CallOptions traceContext(Map<String, String> context) {
    return option("traceContext", new LinkedHashMap<>(context));
  }

  /**
   * Asks the server even if the cache holds a result that is still fresh.
   *
   * @return the changed options
   */
  public CallOptions fresh() {
    return option("fresh", true);
  }

  /**
   * Fetches one page of a list, instead of all.
   *
   * @param cursor the {@code nextCursor()} of the page before, or null for the first
   * @return the changed options
   */
  public CallOptions page(String cursor) {
    return option("singlePage", true).param("cursor", cursor);
  }

  /**
   * Tells a completion which arguments already have values.
   *
   * @param arguments values by name
   * @return the changed options
   */
  public CallOptions completionContext(Map<String, String> arguments) {
    return param("context", Map.of("arguments", new LinkedHashMap<>(arguments)));
  }

  /**
   * Asks for progress, which arrives in order and before the result.
   *
   * @param callback takes each report. If it throws, the call is cancelled and fails with that
   *     exception.
   * @return the changed options
   */
  public CallOptions onProgress(Consumer<Progress> callback) {
    Objects.requireNonNull(callback);
    return new CallOptions(
        Values.with(options, "progress", true),
        params,
        report -> callback.accept(new Progress(report)),
        elicitation);
  }

  /**
   * Answers the server's questions during this call, in place of the client's handler.
   *
   * @param handler asks the user. If it throws, the call is cancelled and fails with that
   *     exception.
   * @return the changed options
   */
  public CallOptions onElicitation(Function<Elicitation, ElicitResult> handler) {
    return new CallOptions(options, params, progress, Elicitation.handler(handler));
  }

  /**
   * Returns the server's questions in {@link RoundResult#inputRequired()}, instead of asking a
   * handler.
   *
   * @return the changed options
   */
  public CallOptions manualInput() {
    return option("manualInput", true);
  }

  /**
   * Continues a round that was taken by hand. Repeat the same call with these options, on any
   * client of that server. Its result may be another round.
   *
   * @param round what the server asked
   * @param answers the answers, under the keys of {@link InputRequired#requests()}
   * @return the changed options
   */
  public CallOptions resume(InputRequired round, Map<String, ElicitResult> answers) {
    return manualInput()
        .param("requestState", round.fields.get("requestState"))
        .param("inputRequests", round.fields.get("inputRequests"))
        .param("inputResponses", new LinkedHashMap<>(answers));
  }

  private CallOptions option(String name, Object value) {
    return new CallOptions(Values.with(options, name, value), params, progress, elicitation);
  }

  private CallOptions param(String name, Object value) {
    return new CallOptions(options, Values.with(params, name, value), progress, elicitation);
  }

  /** Applies these options to an operation. {@code handlers} are the client's. */
  Request request(
      Handle handle,
      String operation,
      Map<String, ?> params,
      Map<Topic, Request.Handler> handlers,
      JsonConverter converter) {
    return new Request(
        handle,
        operation,
        paramsWith(params),
        options,
        progress,
        elicitation == null ? handlers : Values.with(handlers, Topic.ELICITATION, elicitation),
        converter);
  }

  /** An operation's parameters, with those that were set here added. Null if there are none. */
  Map<String, ?> paramsWith(Map<String, ?> own) {
    if (params.isEmpty()) {
      return own;
    }
    Map<String, Object> all = new LinkedHashMap<>(own == null ? Map.of() : own);
    all.putAll(params);
    return all;
  }

  CallOptions withoutParams() {
    return new CallOptions(options, Map.of(), progress, elicitation);
  }
}
