package dev.mcpdual.internal;

import dev.mcpdual.McpException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** What the interfaces' default methods do, which only a host's fake client inherits. */
public final class Fakes {
  private Fakes() {}

  public static McpException notOverridden(String method) {
    return new McpException(
        McpException.Kind.UNSUPPORTED, "this implementation does not override " + method, null);
  }

  /** Runs the blocking form now, and gives its outcome as a future. */
  public static <T> CompletableFuture<T> completed(Supplier<T> blocking) {
    try {
      return CompletableFuture.completedFuture(blocking.get());
    } catch (RuntimeException failure) {
      return CompletableFuture.failedFuture(failure);
    }
  }
}
