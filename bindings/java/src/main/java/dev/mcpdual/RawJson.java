package dev.mcpdual;

import dev.mcpdual.internal.Errors;
import dev.mcpdual.internal.JsonReader;

/**
 * JSON text that is sent as it is, such as the arguments that a model wrote.
 *
 * @param text one JSON value
 */
public record RawJson(String text) {
  /**
   * Checks the text, so that it can add nothing to the request around it.
   *
   * @param text one JSON value
   * @throws McpException of kind {@code CONFIG} if it is anything else
   */
  public RawJson {
    if (!JsonReader.isOneValue(text)) {
      // The parser's own message would quote the text, which may hold a secret.
      throw Errors.config("the raw JSON is not one valid JSON value");
    }
  }
}
