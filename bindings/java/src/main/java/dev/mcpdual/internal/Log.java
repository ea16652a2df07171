package dev.mcpdual.internal;

import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.nio.charset.StandardCharsets;

/** Passes the core's log to {@link System.Logger}. */
final class Log {
  private static final Logger LOGGER = System.getLogger("dev.mcpdual");

  /** Indexed by the core's level. Its info becomes DEBUG, because a JVM prints INFO by default. */
  private static final Level[] LEVELS = {
    Level.OFF, Level.ERROR, Level.WARNING, Level.DEBUG, Level.DEBUG
  };

  private Log() {}

  /** Tells the core which records the logger wants. */
  static void capture() {
    int level = LEVELS.length - 1;
    while (level > 0 && !LOGGER.isLoggable(LEVELS[level])) {
      level--;
    }
    Native.captureLog(level);
  }

  static void write(Event record) {
    try {
      LOGGER.log(LEVELS[(int) record.id()], new String(record.body(), StandardCharsets.UTF_8));
    } catch (RuntimeException ignored) {
      // A broken log handler must not fail whichever call happens to be passing.
    }
  }
}
