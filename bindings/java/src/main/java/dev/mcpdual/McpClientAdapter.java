package dev.mcpdual;

import dev.mcpdual.internal.AsyncCall;
import dev.mcpdual.internal.BlockingCall;
import dev.mcpdual.internal.Errors;
import dev.mcpdual.internal.EventStream;
import dev.mcpdual.internal.Fields;
import dev.mcpdual.internal.Handle;
import dev.mcpdual.internal.Request;
import dev.mcpdual.internal.Values;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * A client of one MCP server, of either protocol era. It is safe to use from any thread.
 *
 * <pre>{@code
 * try (var client = new McpClientAdapter(URI.create("https://example.com/mcp"))) {
 *   client.start();
 *   System.out.println(client.callTool("echo", Map.of("text", "hi")).text());
 * }
 * }</pre>
 *
 * <p>One that is never closed is closed when it becomes unreachable, or when the JVM exits.
 */
public final class McpClientAdapter extends McpLifecycle implements McpClientOperations {
  /**
   * A client of a Streamable HTTP server.
   *
   * @param url its endpoint
   */
  public McpClientAdapter(URI url) {
    super(Values.object("url", url.toString()));
  }

  /**
   * A client of a stdio server, which it starts and ends.
   *
   * @param command the program and its arguments. No shell reads them.
   */
  public McpClientAdapter(List<String> command) {
    super(stdio(List.copyOf(command)));
  }

  /**
   * A client of one server in a config file. The options in its entry override those set here.
   *
   * @param config the config
   * @param server the server's name in it
   */
  public McpClientAdapter(McpConfig config, String server) {
    super(config.forServer(server));
  }

  McpClientAdapter(Map<String, Object> options, Handle member, McpGroup group) {
    super(options);
    adopt(member, group);
  }

  private static Map<String, Object> stdio(List<String> command) {
    if (command.isEmpty()) {
      throw Errors.config("the server's command is empty");
    }
    return Values.object("command", command.get(0), "args", command.subList(1, command.size()));
  }

  @Override
  Handle open(byte[] config) {
    return Handle.client(config);
  }

  /** {@return {@code modern} or {@code legacy}, or null until that is known} */
  public String getEra() {
    Fields known = description();
    return known == null ? null : known.optionalString("era");
  }

  /**
   * {@return the protocol version in use} Until that is known, it is the setting: a date or {@code
   * auto}. In a session that the caller supplied, it is null unless a version is pinned.
   */
  public String getProtocolVersion() {
    Fields known = description();
    if (known != null && known.get("era") != null) {
      return known.optionalString("protocolVersion");
    }
    return option("protocolVersion") instanceof String version ? version : "auto";
  }

  /**
   * {@return the id of the legacy session in use, or null if there is none}
   *
   * <p>Protocol 2026-07-28 removed sessions, so this is ignored on modern servers, and it will go
   * away with the legacy edge. Servers that need a GET stream, {@code Last-Event-ID} or
   * server-to-client requests will not work.
   */
  public String getLegacySessionId() {
    Fields known = description();
    return known == null
        ? (String) option("legacySessionId")
        : known.optionalString("legacySessionId");
  }

  @Override
  public RoundResult request(String method, Map<String, ?> params, CallOptions options) {
    return call("request", raw(method, params, options), options.withoutParams(), RoundResult::new);
  }

  @Override
  public CompletableFuture<RoundResult> requestAsync(
      String method, Map<String, ?> params, CallOptions options) {
    return callAsync(
        "request", raw(method, params, options), options.withoutParams(), RoundResult::new);
  }

  @Override
  public ProbeReport probe() {
    try (Handle prober = newHandle()) {
      return new ProbeReport(BlockingCall.run(request(prober, "probe", null, CallOptions.NONE)));
    }
  }

  @Override
  public CompletableFuture<ProbeReport> probeAsync() {
    try {
      Handle prober = newHandle();
      CompletableFuture<ProbeReport> report =
          AsyncCall.start(() -> request(prober, "probe", null, CallOptions.NONE), ProbeReport::new);
      // The running call keeps the client alive, and the core closes it when that call ends.
      prober.release();
      return report;
    } catch (McpException error) {
      return CompletableFuture.failedFuture(error);
    }
  }

  /** Names the server without its secrets. */
  @Override
  public String toString() {
    return "McpClientAdapter[" + target() + "]";
  }

  private Subscription subscription(Fields result) {
    long id = result.integer("subscription");
    Map<String, Long> params = Map.of("subscription", id);
    Supplier<Request> nextEvent = () -> request(handle(), "nextEvent", params, CallOptions.NONE);
    return new Subscription(
        result.required("notifications", Filter::new),
        new EventStream(handle(), id, nextEvent, Notification::new));
  }

  private static Map<String, Object> raw(
      String method, Map<String, ?> params, CallOptions options) {
    return Values.object("method", method, "params", options.paramsWith(params));
  }

  // The rest of this file is generated by `make generate` from core/. Do not edit it.

  /**
   * Uses a session that the caller owns, and turns {@code setLegacySessions} on. It is sent, but
   * never deleted or replaced: its loss is the error {@code LEGACY_SESSION_EXPIRED}.
   *
   * <p>Protocol 2026-07-28 removed sessions, so modern servers ignore this, and it will go away
   * with the legacy edge. Servers that need a GET stream, resumption or server-to-client requests
   * will not work.
   *
   * @param value the value
   */
  public void setLegacySessionId(String value) {
    set("legacySessionId", value);
  }

  @Override
  public ListToolsResult listTools(CallOptions options) {
    return call("listTools", null, options, ListToolsResult::new);
  }

  @Override
  public CompletableFuture<ListToolsResult> listToolsAsync(CallOptions options) {
    return callAsync("listTools", null, options, ListToolsResult::new);
  }

  @Override
  public CallToolResult callTool(String name, Object arguments, CallOptions options) {
    return call(
        "callTool",
        Values.object("name", Objects.requireNonNull(name), "arguments", arguments),
        options,
        CallToolResult::new);
  }

  @Override
  public CompletableFuture<CallToolResult> callToolAsync(
      String name, Object arguments, CallOptions options) {
    return callAsync(
        "callTool",
        Values.object("name", Objects.requireNonNull(name), "arguments", arguments),
        options,
        CallToolResult::new);
  }

  @Override
  public ListResourcesResult listResources(CallOptions options) {
    return call("listResources", null, options, ListResourcesResult::new);
  }

  @Override
  public CompletableFuture<ListResourcesResult> listResourcesAsync(CallOptions options) {
    return callAsync("listResources", null, options, ListResourcesResult::new);
  }

  @Override
  public ListResourceTemplatesResult listResourceTemplates(CallOptions options) {
    return call("listResourceTemplates", null, options, ListResourceTemplatesResult::new);
  }

  @Override
  public CompletableFuture<ListResourceTemplatesResult> listResourceTemplatesAsync(
      CallOptions options) {
    return callAsync("listResourceTemplates", null, options, ListResourceTemplatesResult::new);
  }

  @Override
  public ReadResourceResult readResource(String uri, CallOptions options) {
    return call(
        "readResource",
        Values.object("uri", Objects.requireNonNull(uri)),
        options,
        ReadResourceResult::new);
  }

  @Override
  public CompletableFuture<ReadResourceResult> readResourceAsync(String uri, CallOptions options) {
    return callAsync(
        "readResource",
        Values.object("uri", Objects.requireNonNull(uri)),
        options,
        ReadResourceResult::new);
  }

  @Override
  public ListPromptsResult listPrompts(CallOptions options) {
    return call("listPrompts", null, options, ListPromptsResult::new);
  }

  @Override
  public CompletableFuture<ListPromptsResult> listPromptsAsync(CallOptions options) {
    return callAsync("listPrompts", null, options, ListPromptsResult::new);
  }

  @Override
  public GetPromptResult getPrompt(
      String name, Map<String, String> arguments, CallOptions options) {
    return call(
        "getPrompt",
        Values.object("name", Objects.requireNonNull(name), "arguments", arguments),
        options,
        GetPromptResult::new);
  }

  @Override
  public CompletableFuture<GetPromptResult> getPromptAsync(
      String name, Map<String, String> arguments, CallOptions options) {
    return callAsync(
        "getPrompt",
        Values.object("name", Objects.requireNonNull(name), "arguments", arguments),
        options,
        GetPromptResult::new);
  }

  @Override
  public CompleteResult complete(
      CompletionReference reference, String argument, String typed, CallOptions options) {
    return call(
        "complete",
        Map.of("ref", reference, "argument", Map.of("name", argument, "value", typed)),
        options,
        CompleteResult::new);
  }

  @Override
  public CompletableFuture<CompleteResult> completeAsync(
      CompletionReference reference, String argument, String typed, CallOptions options) {
    return callAsync(
        "complete",
        Map.of("ref", reference, "argument", Map.of("name", argument, "value", typed)),
        options,
        CompleteResult::new);
  }

  @Override
  public DiscoverResult discover(CallOptions options) {
    return call("discover", null, options, DiscoverResult::new);
  }

  @Override
  public CompletableFuture<DiscoverResult> discoverAsync(CallOptions options) {
    return callAsync("discover", null, options, DiscoverResult::new);
  }

  @Override
  public Subscription listen(Filter filter, CallOptions options) {
    return call("listen", filter.toMap(), options, this::subscription);
  }

  @Override
  public CompletableFuture<Subscription> listenAsync(Filter filter, CallOptions options) {
    return callAsync("listen", filter.toMap(), options, this::subscription);
  }

  @Override
  public LoginResult login(CallOptions options) {
    return call("login", null, options, LoginResult::new);
  }

  @Override
  public CompletableFuture<LoginResult> loginAsync(CallOptions options) {
    return callAsync("login", null, options, LoginResult::new);
  }

  @Override
  public AuthorizationRequest beginLogin(CallOptions options) {
    return call("beginLogin", null, options, AuthorizationRequest::new);
  }

  @Override
  public CompletableFuture<AuthorizationRequest> beginLoginAsync(CallOptions options) {
    return callAsync("beginLogin", null, options, AuthorizationRequest::new);
  }

  @Override
  public LoginResult finishLogin(String redirect, CallOptions options) {
    return call("finishLogin", Values.object("redirect", redirect), options, LoginResult::new);
  }

  @Override
  public CompletableFuture<LoginResult> finishLoginAsync(String redirect, CallOptions options) {
    return callAsync("finishLogin", Values.object("redirect", redirect), options, LoginResult::new);
  }

  @Override
  public boolean logout(CallOptions options) {
    return call("logout", null, options, result -> result.flag("wasLoggedIn"));
  }

  @Override
  public CompletableFuture<Boolean> logoutAsync(CallOptions options) {
    return callAsync("logout", null, options, result -> result.flag("wasLoggedIn"));
  }
}
