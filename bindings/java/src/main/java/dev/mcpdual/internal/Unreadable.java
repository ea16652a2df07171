package dev.mcpdual.internal;

import dev.mcpdual.McpException;

/**
 * Stands in for a number that Java cannot read, and for each object or array around it. Reading one
 * as a whole fails, but the values beside the number can still be read.
 *
 * @param content the number's text as a {@code RawJson}, or the map or list that holds the number
 */
record Unreadable(Object content) {
  static Object contentOf(Object value) {
    return value instanceof Unreadable unreadable ? unreadable.content : value;
  }

  static McpException error(Exception cause) {
    return new McpException(
        McpException.Kind.LIMIT,
        "the JSON has a number that Java cannot read. toJson() still gives its text",
        cause);
  }
}
