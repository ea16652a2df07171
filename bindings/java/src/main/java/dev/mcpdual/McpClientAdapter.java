package dev.mcpdual;

import dev.mcpdual.internal.AsyncCall;
import dev.mcpdual.internal.BlockingCall;
import dev.mcpdual.internal.Errors;
import dev.mcpdual.internal.Fields;
import dev.mcpdual.internal.Handle;
import dev.mcpdual.internal.Values;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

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
public final class McpClientAdapter extends McpOperations {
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
   * {@return the version in use, or until there is one the setting: a date or {@code auto}} It is
   * null in a session that the caller supplied, unless a version is pinned.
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

  /**
   * Uses a legacy session that the caller owns, and so turns legacy sessions on. It is sent, but
   * never deleted or replaced: its loss is the error {@code LEGACY_SESSION_EXPIRED}.
   *
   * <p>Protocol 2026-07-28 removed sessions, so this is ignored on modern servers, and it will go
   * away with the legacy edge. Servers that need a GET stream, {@code Last-Event-ID} or
   * server-to-client requests will not work.
   *
   * @param id the session's id, or null for none
   */
  public void setLegacySessionId(String id) {
    set("legacySessionId", id);
  }

  /**
   * Asks the server about itself.
   *
   * @return its versions and capabilities
   */
  public DiscoverResult discover() {
    return discover(CallOptions.NONE);
  }

  /**
   * Asks the server about itself.
   *
   * @param options this call's options
   * @return its versions and capabilities
   */
  public DiscoverResult discover(CallOptions options) {
    return call("discover", null, options, DiscoverResult::new);
  }

  /**
   * The asynchronous form of {@code discover}.
   *
   * @return a future of its versions and capabilities
   */
  public CompletableFuture<DiscoverResult> discoverAsync() {
    return discoverAsync(CallOptions.NONE);
  }

  /**
   * The asynchronous form of {@code discover}.
   *
   * @param options this call's options
   * @return a future of its versions and capabilities
   */
  public CompletableFuture<DiscoverResult> discoverAsync(CallOptions options) {
    return callAsync("discover", null, options, DiscoverResult::new);
  }

  /**
   * Subscribes to a modern server's changes, and returns once it has acknowledged. On a legacy
   * server it is {@code UNSUPPORTED}.
   *
   * @param filter the changes to hear of
   * @return the subscription, which must be closed
   */
  public Subscription listen(Filter filter) {
    return listen(filter, CallOptions.NONE);
  }

  /**
   * Subscribes to a modern server's changes, and returns once it has acknowledged. On a legacy
   * server it is {@code UNSUPPORTED}.
   *
   * @param filter the changes to hear of
   * @param options this call's options
   * @return the subscription, which must be closed
   */
  public Subscription listen(Filter filter, CallOptions options) {
    return call("listen", filter.toMap(), options, this::subscription);
  }

  /**
   * The asynchronous form of {@code listen}.
   *
   * @param filter the changes to hear of
   * @return a future of the subscription, which must be closed
   */
  public CompletableFuture<Subscription> listenAsync(Filter filter) {
    return listenAsync(filter, CallOptions.NONE);
  }

  /**
   * The asynchronous form of {@code listen}.
   *
   * @param filter the changes to hear of
   * @param options this call's options
   * @return a future of the subscription, which must be closed
   */
  public CompletableFuture<Subscription> listenAsync(Filter filter, CallOptions options) {
    return callAsync("listen", filter.toMap(), options, this::subscription);
  }

  /**
   * Sends an extension's request. It is never sent twice. What 2026-07-28 deprecates or removes is
   * {@code UNSUPPORTED}.
   *
   * @param method the method's name
   * @param params its parameters, or null
   * @return the server's result
   */
  public RoundResult request(String method, Map<String, ?> params) {
    return request(method, params, CallOptions.NONE);
  }

  /**
   * Sends an extension's request. It is never sent twice. What 2026-07-28 deprecates or removes is
   * {@code UNSUPPORTED}.
   *
   * @param method the method's name
   * @param params its parameters, or null
   * @param options this call's options
   * @return the server's result
   */
  public RoundResult request(String method, Map<String, ?> params, CallOptions options) {
    return call("request", raw(method, params, options), options.withoutParams(), RoundResult::new);
  }

  /**
   * The asynchronous form of {@code request}.
   *
   * @param method the method's name
   * @param params its parameters, or null
   * @return a future of the server's result
   */
  public CompletableFuture<RoundResult> requestAsync(String method, Map<String, ?> params) {
    return requestAsync(method, params, CallOptions.NONE);
  }

  /**
   * The asynchronous form of {@code request}.
   *
   * @param method the method's name
   * @param params its parameters, or null
   * @param options this call's options
   * @return a future of the server's result
   */
  public CompletableFuture<RoundResult> requestAsync(
      String method, Map<String, ?> params, CallOptions options) {
    return callAsync(
        "request", raw(method, params, options), options.withoutParams(), RoundResult::new);
  }

  /**
   * {@return which protocol versions the server supports, and how each is known} This offers each
   * in turn, on connections of its own, so call it before starting a stdio server that allows one
   * process only. A server that cannot be reached gives a report too.
   */
  public ProbeReport probe() {
    try (Handle prober = newHandle()) {
      return new ProbeReport(BlockingCall.run(request(prober, "probe", null, CallOptions.NONE)));
    }
  }

  /** {@return a future of {@link #probe()}} */
  public CompletableFuture<ProbeReport> probeAsync() {
    try {
      Handle prober = newHandle();
      CompletableFuture<ProbeReport> report =
          AsyncCall.start(() -> request(prober, "probe", null, CallOptions.NONE), ProbeReport::new);
      // The running call now holds the only reference, so the core closes it afterwards.
      prober.release();
      return report;
    } catch (McpException error) {
      return CompletableFuture.failedFuture(error);
    }
  }

  /**
   * Logs in now, even if there is a login already. It needs {@link Auth#browser}, {@link
   * Auth#onAuthorize} or client credentials.
   *
   * @return the login
   */
  public LoginResult login() {
    return call("login", null, CallOptions.NONE, LoginResult::new);
  }

  /**
   * The asynchronous form of {@code login}.
   *
   * @return a future of the login
   */
  public CompletableFuture<LoginResult> loginAsync() {
    return callAsync("login", null, CallOptions.NONE, LoginResult::new);
  }

  /**
   * Starts a login. Any login so far stays until this one is finished.
   *
   * @return the page to send the user to
   */
  public AuthorizationRequest beginLogin() {
    return call("beginLogin", null, CallOptions.NONE, AuthorizationRequest::new);
  }

  /**
   * The asynchronous form of {@code beginLogin}.
   *
   * @return a future of the page to send the user to
   */
  public CompletableFuture<AuthorizationRequest> beginLoginAsync() {
    return callAsync("beginLogin", null, CallOptions.NONE, AuthorizationRequest::new);
  }

  /**
   * Finishes a login. Any client with the same store can do so.
   *
   * @param redirect the URL that the browser was redirected to, or null to wait for it on loopback
   * @return the login
   */
  public LoginResult finishLogin(String redirect) {
    return call(
        "finishLogin", Values.object("redirect", redirect), CallOptions.NONE, LoginResult::new);
  }

  /**
   * The asynchronous form of {@code finishLogin}.
   *
   * @param redirect the URL that the browser was redirected to, or null to wait for it on loopback
   * @return a future of the login
   */
  public CompletableFuture<LoginResult> finishLoginAsync(String redirect) {
    return callAsync(
        "finishLogin", Values.object("redirect", redirect), CallOptions.NONE, LoginResult::new);
  }

  /**
   * Forgets this server's login, in the store too. Its tokens are not revoked.
   *
   * @return whether there was one
   */
  public boolean logout() {
    return call("logout", null, CallOptions.NONE, result -> result.flag("wasLoggedIn"));
  }

  /**
   * The asynchronous form of {@code logout}.
   *
   * @return a future of whether there was one
   */
  public CompletableFuture<Boolean> logoutAsync() {
    return callAsync("logout", null, CallOptions.NONE, result -> result.flag("wasLoggedIn"));
  }

  /** Names the server without its secrets. */
  @Override
  public String toString() {
    return "McpClientAdapter[" + target() + "]";
  }

  private Subscription subscription(Fields result) {
    return new Subscription(this, handle(), result);
  }

  private static Map<String, Object> raw(
      String method, Map<String, ?> params, CallOptions options) {
    return Values.object("method", method, "params", options.paramsWith(params));
  }
}
