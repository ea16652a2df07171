package dev.mcpdual;

import dev.mcpdual.internal.Request;
import dev.mcpdual.internal.Topic;
import dev.mcpdual.internal.Values;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * The options of a client, or the defaults of a group. Set them before {@code start()} or the first
 * call, which check them. Null restores a default.
 *
 * <p>Options that belong to one transport are ignored on the other.
 */
public abstract sealed class McpSettings permits McpLifecycle {
  McpSettings() {}

  /** Sets an option by the core's name for it. */
  abstract void set(String name, Object value);

  /** Sets who answers the core's questions on a topic. Null is nobody. */
  abstract void setHandler(Topic topic, Request.Handler handler);

  /**
   * Answers the server's questions for the user. Unlike an option, this may change at any time.
   *
   * @param handler asks the user, and may block. If it throws, that call is cancelled and fails
   *     with the exception.
   */
  public final void setElicitationHandler(Function<Elicitation, ElicitResult> handler) {
    setHandler(Topic.ELICITATION, handler == null ? null : Elicitation.handler(handler));
  }

  /**
   * Authorizes HTTP requests. An {@code Authorization} header, of the client or of one call, takes
   * its place.
   *
   * @param auth how to get tokens
   */
  public final void setAuth(Auth auth) {
    set("auth", auth == null ? null : auth.options);
    if (auth != null) {
      auth.handlers.forEach(this::setHandler);
    }
  }

  /**
   * Names this client to servers. The default is mcpdual's own name and version.
   *
   * @param name the name of your program
   * @param version its version
   */
  public final void setClientInfo(String name, String version) {
    set(
        "clientInfo",
        name == null && version == null ? null : Values.object("name", name, "version", version));
  }

  /**
   * Pins a protocol version, with no probe and no fallback.
   *
   * @param version a date such as {@code 2025-11-25}, or {@code auto}, the default, to detect the
   *     era
   */
  public final void setProtocolVersion(String version) {
    set("protocolVersion", version);
  }

  /**
   * Keeps the session that a legacy HTTP server issues, renews it if it is lost, and deletes it on
   * close.
   *
   * <p>Protocol 2026-07-28 removed sessions, so this is ignored on modern servers, and it will go
   * away with the legacy edge. Servers that need a GET stream, {@code Last-Event-ID} or
   * server-to-client requests will not work.
   *
   * @param on false by default, and true for a server from a config file. When it is false, no
   *     {@code Mcp-Session-Id} is ever sent.
   */
  public final void setLegacySessions(boolean on) {
    set("legacySessions", on);
  }

  /**
   * Declares extensions to modern servers, for use with {@code request}.
   *
   * @param extensions each one's settings, by its id
   */
  public final void setExtensions(Map<String, ?> extensions) {
    set("extensions", Values.copy(extensions));
  }

  /**
   * Sends HTTP headers with every request.
   *
   * @param headers values by name
   */
  public final void setHeaders(Map<String, String> headers) {
    set("headers", Values.copy(headers));
  }

  /**
   * Chooses an HTTP or HTTPS proxy. The default is what the proxy variables of the environment say.
   *
   * @param url its URL, or the empty string for none
   */
  public final void setProxy(String url) {
    set("proxy", url);
  }

  /**
   * Trusts certificate authorities beside the platform's. The JVM's trust store is not used.
   *
   * @param file a PEM file
   */
  public final void setCaFile(Path file) {
    set("caFile", Values.path(file));
  }

  /**
   * Presents a certificate to the server.
   *
   * @param file a PEM file with the chain, and with its key unless {@link #setClientKey} names
   *     another
   */
  public final void setClientCertificate(Path file) {
    set("clientCertificate", Values.path(file));
  }

  /**
   * Names the key of the client's certificate.
   *
   * @param file a PEM file
   */
  public final void setClientKey(Path file) {
    set("clientKey", Values.path(file));
  }

  /**
   * Adds to a stdio server's environment.
   *
   * @param variables values by name
   */
  public final void setEnv(Map<String, String> variables) {
    set("env", Values.copy(variables));
  }

  /**
   * Gives a stdio server this process's whole environment.
   *
   * @param on false by default, which passes only the path, home, locale, proxy, CA and system
   *     variables
   */
  public final void setInheritEnv(boolean on) {
    set("inheritEnv", on);
  }

  /**
   * Chooses where a stdio server starts.
   *
   * @param folder its working folder
   */
  public final void setCwd(Path folder) {
    set("cwd", Values.path(folder));
  }

  /**
   * Limits starting or reaching the server and detecting its era.
   *
   * @param limit 120 s by default
   */
  public final void setConnectTimeout(Duration limit) {
    set("connectTimeout", Values.millis(limit));
  }

  /**
   * Limits opening one TCP connection.
   *
   * @param limit 10 s by default
   */
  public final void setTcpTimeout(Duration limit) {
    set("tcpTimeout", Values.millis(limit));
  }

  /**
   * Limits one call. Progress restarts the time.
   *
   * @param limit 5 min by default
   */
  public final void setTimeout(Duration limit) {
    set("timeout", Values.millis(limit));
  }

  /**
   * Limits one call however much progress it reports.
   *
   * @param limit 1 h by default
   */
  public final void setMaxTimeout(Duration limit) {
    set("maxTimeout", Values.millis(limit));
  }

  /**
   * Sets how long a stdio server may leave the probe unanswered before it gets {@code initialize}.
   *
   * @param delay 1 s by default
   */
  public final void setProbeDelay(Duration delay) {
    set("probeDelay", Values.millis(delay));
  }

  /**
   * Limits one message from the server, after decompression.
   *
   * @param limit 128 MiB by default
   */
  public final void setMaxMessageBytes(long limit) {
    set("maxMessageBytes", limit);
  }

  /**
   * Limits all pages of one list.
   *
   * @param limit 256 MiB by default
   */
  public final void setMaxListBytes(long limit) {
    set("maxListBytes", limit);
  }

  /**
   * Limits the pages of one list.
   *
   * @param limit 10,000 by default
   */
  public final void setMaxPages(int limit) {
    set("maxPages", limit);
  }

  /**
   * Limits the rounds of input in one call.
   *
   * @param limit 10 by default
   */
  public final void setMaxInputRounds(int limit) {
    set("maxInputRounds", limit);
  }

  /**
   * Uses HTTP/2 where the server's TLS offers it.
   *
   * @param on true by default
   */
  public final void setHttp2(boolean on) {
    set("http2", on);
  }

  /**
   * Limits the HTTP connections that calls use at once. Further calls wait their turn.
   *
   * @param limit 1,000 by default
   */
  public final void setMaxConnections(int limit) {
    set("maxConnections", limit);
  }

  /**
   * Sets how long an idle HTTP connection is kept for the next call.
   *
   * @param limit 120 s by default
   */
  public final void setIdleTimeout(Duration limit) {
    set("idleTimeout", Values.millis(limit));
  }

  /**
   * Limits the redirects in one request.
   *
   * @param limit 5 by default
   */
  public final void setMaxRedirects(int limit) {
    set("maxRedirects", limit);
  }

  /**
   * Limits the restarts of a stdio server within a minute in which it answers no call.
   *
   * @param limit 5 by default
   */
  public final void setMaxRestarts(int limit) {
    set("maxRestarts", limit);
  }

  /**
   * Sizes the cache of results that are still fresh by their {@code ttlMs}.
   *
   * @param size 16 MiB by default. Zero turns it off.
   */
  public final void setCacheBytes(long size) {
    set("cacheBytes", size);
  }

  /**
   * Checks each tool's structured content against its {@code outputSchema}. A mismatch is the error
   * {@code PROTOCOL}.
   *
   * @param on false by default
   */
  public final void setValidateOutput(boolean on) {
    set("validateOutput", on);
  }

  /**
   * Lists and calls only these tools.
   *
   * @param names all by default
   */
  public final void setAllowedTools(List<String> names) {
    set("allowedTools", names == null ? null : List.copyOf(names));
  }

  /**
   * Neither lists nor calls these tools, even if they are allowed.
   *
   * @param names none by default
   */
  public final void setDeniedTools(List<String> names) {
    set("deniedTools", names == null ? null : List.copyOf(names));
  }
}
