package dev.mcpdual.internal;

import dev.mcpdual.McpException;
import java.lang.reflect.Method;

/** Runs a request for a caller who waits. Its handlers run on the caller's thread. */
public final class BlockingCall {
  /** Null before Java 19. */
  private static final Method IS_VIRTUAL = findIsVirtual();

  private BlockingCall() {}

  /** An interrupt cancels the request, and stays set. */
  public static Fields run(Request request) {
    if (Thread.currentThread().isInterrupted()) {
      throw new McpException(
          McpException.Kind.CANCELLED, "the thread is interrupted, so nothing was sent", null);
    }
    return onVirtualThread() ? park(request, true) : DirectCall.run(request, true);
  }

  static Fields runUninterruptibly(Request request) {
    return onVirtualThread() ? park(request, false) : DirectCall.run(request, false);
  }

  /** A virtual thread that waited in native code would hold its carrier, so it parks instead. */
  private static Fields park(Request request, boolean interruptible) {
    Mailbox mailbox = new Mailbox();
    Dispatcher.INSTANCE.start(request, mailbox);
    try {
      while (true) {
        Event event = mailbox.take(interruptible);
        if (event == null) {
          // Interrupted. Wait for the core's error, which says whether a tool may have run.
          Dispatcher.INSTANCE.cancel(mailbox);
          interruptible = false;
        } else if (event.isLast()) {
          return request.outcome(event);
        } else {
          request.react(Dispatcher.INSTANCE.queue, event);
        }
      }
    } finally {
      Dispatcher.INSTANCE.cancel(mailbox);
    }
  }

  private static boolean onVirtualThread() {
    try {
      return IS_VIRTUAL != null && (boolean) IS_VIRTUAL.invoke(Thread.currentThread());
    } catch (ReflectiveOperationException cause) {
      throw Errors.internal("cannot tell whether this thread is virtual", cause);
    }
  }

  private static Method findIsVirtual() {
    try {
      return Thread.class.getMethod("isVirtual");
    } catch (NoSuchMethodException absent) {
      return null;
    }
  }
}
