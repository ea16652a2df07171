package dev.mcpdual;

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

  McpException(Kind kind, String message, Throwable cause) {
    super(message, cause);
    json =
        JsonWriter.bytes(
            JsonWriter.object(
                "kind", kind.toString(), "message", message, "outcomeUnknown", false));
  }

  private McpException(byte[] json) {
    super(Fields.apart(json).string("message"));
    this.json = json;
  }

  /** Throws the core's error, if there is one. */
  static void check(byte[] error) {
    if (error != null) {
      throw new McpException(error);
    }
  }

  static McpException of(Fields error) {
    return new McpException(error.toJson().getBytes(StandardCharsets.UTF_8));
  }

  static McpException config(String message) {
    return new McpException(Kind.CONFIG, message, null);
  }

  static McpException internal(String message, Throwable cause) {
    return new McpException(Kind.INTERNAL, message, cause);
  }

  static McpException noThread(OutOfMemoryError cause) {
    return internal("cannot start a thread. Raise the process's limit on threads or memory", cause);
  }

  /** Only {@link #data} parses the server's data, which may be beyond the parser's limits. */
  private Fields fields() {
    return Fields.apart(json);
  }

  private Integer smallInteger(String name) {
    return fields().get(name) instanceof Integer number ? number : null;
  }

  /** {@return the kind of failure} */
  public Kind kind() {
    return Kind.valueOf(fields().string("kind").toUpperCase(Locale.ROOT));
  }

  /** {@return the code of the server's JSON-RPC error, or null} */
  public Integer code() {
    return smallInteger("code");
  }

  /** {@return the data of the server's JSON-RPC error with secrets masked, or null} */
  public Object data() {
    return fields().get("data");
  }

  /** {@return the HTTP status if it was not a success, or null} */
  public Integer status() {
    return smallInteger("status");
  }

  /** {@return how long the server's {@code Retry-After} header asks us to wait, or null} */
  public Duration retryAfter() {
    Long millis = fields().optionalInteger("retryAfterMs");
    return millis == null ? null : Duration.ofMillis(millis);
  }

  /**
   * {@return the exit code of a stdio server that ended, or minus the signal that ended it, or
   * null}
   */
  public Integer exitStatus() {
    return smallInteger("exitStatus");
  }

  /** {@return the end of what a stdio server wrote to stderr with secrets masked, or null} */
  public String stderr() {
    return fields().optionalString("stderr");
  }

  /**
   * {@return whether a tool call or raw request may have run although it failed} It is never sent
   * again unasked.
   */
  public boolean outcomeUnknown() {
    return fields().flag("outcomeUnknown");
  }

  /** {@return the error as JSON, in the form that every language uses} */
  public String toJson() {
    return fields().toJson();
  }
}
