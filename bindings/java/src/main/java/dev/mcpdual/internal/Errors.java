package dev.mcpdual.internal;

import dev.mcpdual.McpException;
import java.nio.charset.StandardCharsets;

/** Makes the exceptions that many classes throw. */
public final class Errors {
  private Errors() {}

  /** Throws the error that a native method returned, unless that is null. */
  static void check(byte[] error) {
    if (error != null) {
      throw McpException.fromJson(new String(error, StandardCharsets.UTF_8));
    }
  }

  public static McpException config(String message) {
    return new McpException(McpException.Kind.CONFIG, message, null);
  }

  static McpException internal(String message, Throwable cause) {
    return new McpException(McpException.Kind.INTERNAL, message, cause);
  }

  static McpException noThread(OutOfMemoryError cause) {
    return internal("cannot start a thread. Raise the process's limit on threads or memory", cause);
  }
}
