package dev.mcpdual;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonFactoryBuilder;
import com.fasterxml.jackson.core.JsonParser;
import java.io.IOException;

/**
 * JSON text that is sent as it is, such as the arguments that a model wrote.
 *
 * @param text one JSON value
 */
public record RawJson(String text) {
  /** Checks syntax alone, since the core has the limits. */
  private static final JsonFactory CHECKER =
      new JsonFactoryBuilder(JsonReader.FACTORY)
          .streamReadConstraints(
              JsonReader.FACTORY
                  .streamReadConstraints()
                  .rebuild()
                  .maxNestingDepth(Integer.MAX_VALUE)
                  .maxNumberLength(Integer.MAX_VALUE)
                  .build())
          .build();

  /**
   * Checks the text, so that it can add nothing to the request around it.
   *
   * @param text one JSON value
   * @throws McpException of kind {@code CONFIG} if it is anything else
   */
  public RawJson {
    if (!isOneValue(text)) {
      // The parser's own message would quote the text, which may hold a secret.
      throw McpException.config("the raw JSON is not one valid JSON value");
    }
  }

  private static boolean isOneValue(String text) {
    try (JsonParser parser = CHECKER.createParser(text)) {
      return parser.nextToken() != null && parser.skipChildren().nextToken() == null;
    } catch (IOException invalid) {
      return false;
    }
  }
}
