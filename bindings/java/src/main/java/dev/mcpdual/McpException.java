package dev.mcpdual;

import dev.mcpdual.internal.Fields;
import dev.mcpdual.internal.JsonWriter;
import dev.mcpdual.internal.Values;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Locale;

/** Any failure of mcpdual. Its message names the cause and holds no secret. */
public final class McpException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** What went wrong, in terms that stay the same from release to release. */
  public enum Kind {
    /** An option or an argument is invalid. */
    CONFIG,
    /** The server could not be reached or started, or the connection or process was lost. */
    CONNECTION,
    /** The server did not answer in time. */
    TIMEOUT,
    /** The calling thread was interrupted. */
    CANCELLED,
    /** The client is closed. */
    CLOSED,
    /** An HTTP status other than success, or a redirect that is not followed. */
    HTTP,
    /** The server wants credentials, or other ones. */
    AUTH,
    /** The server answered with a JSON-RPC error, or with something that is not MCP. */
    PROTOCOL,
    /** Client and server have no protocol version in common. */
    VERSION,
    /** A size or count limit was passed. */
    LIMIT,
    /** The server needs something that this client does not do, or the reverse. */
    UNSUPPORTED,
    /** A legacy server needs a session, and legacy sessions are off. */
    LEGACY_SESSION_REQUIRED,
    /** The server no longer knows the session that the caller supplied. */
    LEGACY_SESSION_EXPIRED,
    /** A fault in mcpdual, or the process is out of threads or descriptors. */
    INTERNAL;

    /** {@return the name that every language uses, such as {@code legacy_session_required}} */
    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** The error as JSON, which unlike its parsed form can be serialized. */
  private final byte[] json;

  /**
   * Makes an error, such as one for a fake client to throw.
   *
   * @param kind what went wrong
   * @param message the cause in words
   * @param cause the exception behind it, or null
   */
  public McpException(Kind kind, String message, Throwable cause) {
    super(message, cause);
    json =
        JsonWriter.bytes(
            Values.object("kind", kind.toString(), "message", message, "outcomeUnknown", false));
  }

  private McpException(byte[] json) {
    super(Fields.only("message", json).string("message"));
    this.json = json;
  }

  /**
   * Restores an error with all its details.
   *
   * @param json what {@link #toJson()} gave
   * @return the error
   */
  public static McpException fromJson(String json) {
    try {
      McpException error = new McpException(json.getBytes(StandardCharsets.UTF_8));
      error.kind();
      return error;
    } catch (McpException | IllegalArgumentException cause) {
      throw new McpException(
          Kind.CONFIG, "the text is not a JSON object with a known kind of error", cause);
    }
  }

  static McpException of(Fields error) {
    return fromJson(error.toJson());
  }

  private Object field(String name) {
    return Fields.only(name, json).get(name);
  }

  /** {@return the kind of failure} */
  public Kind kind() {
    return Kind.valueOf(String.valueOf(field("kind")).toUpperCase(Locale.ROOT));
  }

  /** {@return the code of the server's JSON-RPC error, or null} */
  public Integer code() {
    return field("code") instanceof Integer code ? code : null;
  }

  /** {@return the data of the server's JSON-RPC error with secrets masked, or null} */
  public Object data() {
    return field("data");
  }

  /** {@return the HTTP status if it was not a success, or null} */
  public Integer status() {
    return field("status") instanceof Integer status ? status : null;
  }

  /** {@return how long the server's {@code Retry-After} header asks us to wait, or null} */
  public Duration retryAfter() {
    return field("retryAfterMs") instanceof Number millis
        ? Duration.ofMillis(millis.longValue())
        : null;
  }

  /**
   * {@return the exit code of a stdio server that ended, or null} If a signal ended it, this is the
   * signal's number, negated.
   */
  public Integer exitStatus() {
    return field("exitStatus") instanceof Integer status ? status : null;
  }

  /** {@return the end of what a stdio server wrote to stderr with secrets masked, or null} */
  public String stderr() {
    return field("stderr") instanceof String text ? text : null;
  }

  /**
   * {@return whether a tool call or raw request may have run although it failed} mcpdual never
   * repeats such a request by itself.
   */
  public boolean outcomeUnknown() {
    return Boolean.TRUE.equals(field("outcomeUnknown"));
  }

  /** {@return the error as JSON, in the form that every language uses} */
  public String toJson() {
    return new String(json, StandardCharsets.UTF_8);
  }
}
