package dev.mcpdual.internal;

/** A call that the core runs on the caller's platform thread, which saves waking another thread. */
final class DirectCall {
  private static final byte[] GO_ON = {};

  private final Request request;
  private final boolean interruptible;
  private Event last;

  /** What a handler threw. The call is cancelled, and throws this instead of {@code CANCELLED}. */
  private Throwable thrown;

  private DirectCall(Request request, boolean interruptible) {
    this.request = request;
    this.interruptible = interruptible;
  }

  static Fields run(Request request, boolean interruptible) {
    DirectCall call = new DirectCall(request, interruptible);
    request.run(call);
    if (call.thrown != null) {
      throw DirectCall.<RuntimeException>unchecked(call.thrown);
    } else if (call.last == null) {
      throw Errors.internal("mcpdual lost a call's events", null);
    }
    return request.outcome(call.last);
  }

  /**
   * The core calls this with each event. It returns the answer to a question, or null to cancel.
   */
  private byte[] on(long tag, byte[] body) {
    try {
      Event event = Event.of(tag, body);
      if (event.isLast()) {
        last = event;
      } else if (event.kind() == Event.Kind.LOG) {
        Log.write(event);
      } else if (thrown != null || (interruptible && Thread.currentThread().isInterrupted())) {
        return null;
      } else if (event.kind() != Event.Kind.TICK) {
        byte[] answer = request.handle(event);
        return answer == null ? GO_ON : answer;
      }
      return GO_ON;
    } catch (Throwable failure) {
      thrown = failure;
      return null;
    }
  }

  /** A handler in another JVM language may throw a checked exception, which passes unchanged. */
  @SuppressWarnings("unchecked")
  private static <T extends Throwable> T unchecked(Throwable thrown) throws T {
    throw (T) thrown;
  }
}
