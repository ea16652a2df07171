package dev.mcpdual;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;

/**
 * Converts the user's own types. It is slow to start, so it is loaded only for those who have some.
 */
final class Databind {
  private static final ObjectMapper MAPPER =
      new ObjectMapper(JsonReader.FACTORY.copy())
          .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);

  private Databind() {}

  static void write(JsonGenerator json, Object value) throws IOException {
    MAPPER.writeValue(json, value);
  }

  /** Reads one member of an object, straight from its text. */
  static <T> T read(byte[] json, String member, Class<T> type) {
    try (JsonParser parser = MAPPER.createParser(json)) {
      parser.nextToken();
      for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
        if (parser.nextToken() != JsonToken.VALUE_NULL && name.equals(member)) {
          return MAPPER.readValue(parser, type);
        }
        parser.skipChildren();
      }
      return null;
    } catch (StreamConstraintsException cause) {
      throw JsonReader.beyondLimits(cause);
    } catch (IOException cause) {
      throw new McpException(
          McpException.Kind.PROTOCOL,
          "the server's " + member + " does not fit " + type.getName(),
          cause);
    }
  }
}
