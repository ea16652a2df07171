package dev.mcpdual.internal;

/**
 * The core, through JNI. Text crosses as UTF-8 bytes. Clients and queues are ids that are never
 * used again, so a stale one is harmless. A method that can fail returns the error's JSON, or null.
 */
final class Native {
  private Native() {}

  static native long newId();

  static native byte[] openClient(long id, byte[] config);

  static native byte[] openGroup(long id, byte[] config);

  /** Makes {@code id} the client of one of a group's servers. */
  static native byte[] openMember(long id, long group, byte[] name);

  /** The client's target, era, version and session, or null once it is released. */
  static native byte[] describe(long client);

  static native void unlisten(long client, long subscription);

  /**
   * Lets go of a client, which closes when its calls have ended, or of a queue, which cancels its
   * calls.
   */
  static native void release(long id);

  /** Runs a call on this thread, and gives its events to {@code listener}, the last one too. */
  static native void run(
      long client, byte[] operation, byte[] params, byte[] options, DirectCall listener);

  static native long openQueue();

  /** Starts a call, whose events then arrive on the queue. */
  static native byte[] start(
      long queue, long call, long client, byte[] operation, byte[] params, byte[] options);

  /** Waits for events, and returns how many it stored, or -1 if the queue is broken. */
  static native int poll(long queue, int millis, long[] tags, byte[][] bodies);

  static native void cancel(long queue, long call);

  /** Makes the core hold a call's further progress back, until {@link #resumeProgress}. */
  static native void pauseProgress(long queue, long call);

  static native void resumeProgress(long queue, long call);

  static native void answer(long queue, long call, byte[] answer);

  /** The UTF-8 text of the JSON string that lies at {@code start}, or null if it is invalid. */
  static native byte[] unquote(byte[] json, int start, int length);

  /** Keeps log records up to a level: 0 for none, and then 1 for errors to 4 for debugging. */
  static native void captureLog(int level);

  /** Closes every client, within two seconds. */
  static native void shutdown();
}
