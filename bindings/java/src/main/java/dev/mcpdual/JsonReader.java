package dev.mcpdual;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonFactoryBuilder;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.core.util.JsonRecyclerPools;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Reads JSON into unmodifiable maps and lists. It uses Jackson's parser alone, because databind is
 * slow to start.
 */
final class JsonReader {
  /** The core limits sizes. Buffers are pooled, as virtual threads would never reuse their own. */
  static final JsonFactory FACTORY =
      new JsonFactoryBuilder()
          .streamReadConstraints(
              StreamReadConstraints.builder()
                  .maxStringLength(Integer.MAX_VALUE)
                  .maxNameLength(Integer.MAX_VALUE)
                  .build())
          .disable(JsonFactory.Feature.INTERN_FIELD_NAMES)
          .disable(JsonFactory.Feature.FAIL_ON_SYMBOL_HASH_OVERFLOW)
          .recyclerPool(JsonRecyclerPools.newBoundedPool(16))
          .build();

  private static final int DOUBLE_DIGITS = 17;
  private static final int HUGE_BYTES = 8 << 20;

  private final byte[] source;
  private final JsonParser parser;

  private JsonReader(byte[] source, JsonParser parser) {
    this.source = source;
    this.parser = parser;
  }

  /** Reads an object from UTF-8. */
  @SuppressWarnings("unchecked") // This class makes no other kind of map.
  static Map<String, Object> read(byte[] json) {
    if (readValue(json) instanceof Map<?, ?> object) {
      return (Map<String, Object>) object;
    }
    throw new McpException(McpException.Kind.PROTOCOL, "the JSON is not one object", null);
  }

  static Object readValue(byte[] json) {
    try (JsonParser parser = FACTORY.createParser(json)) {
      JsonToken first = parser.nextToken();
      Object value = first == null ? null : new JsonReader(json, parser).value(first);
      if (first == null || parser.nextToken() != null) {
        throw new McpException(McpException.Kind.PROTOCOL, "the JSON is not one value", null);
      }
      return value;
    } catch (StreamConstraintsException | NumberFormatException cause) {
      throw beyondLimits(cause);
    } catch (IOException cause) {
      throw new McpException(McpException.Kind.PROTOCOL, "the JSON is invalid", cause);
    }
  }

  static McpException beyondLimits(Exception cause) {
    return new McpException(
        McpException.Kind.LIMIT,
        "the JSON has a number that Java cannot read. toJson() still gives its text",
        cause);
  }

  private Object value(JsonToken token) throws IOException {
    return switch (token) {
      case START_OBJECT -> object();
      case START_ARRAY -> array();
      case VALUE_STRING -> string();
      case VALUE_NUMBER_INT -> parser.getNumberValue();
      case VALUE_NUMBER_FLOAT -> fraction();
      case VALUE_TRUE -> true;
      case VALUE_FALSE -> false;
      default -> null;
    };
  }

  private Map<String, Object> object() throws IOException {
    Map<String, Object> members = new LinkedHashMap<>();
    for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
      members.put(name, value(parser.nextToken()));
    }
    return Collections.unmodifiableMap(members);
  }

  private List<Object> array() throws IOException {
    List<Object> items = new ArrayList<>();
    for (JsonToken token = parser.nextToken();
        token != JsonToken.END_ARRAY;
        token = parser.nextToken()) {
      items.add(value(token));
    }
    return Collections.unmodifiableList(items);
  }

  /**
   * Jackson's buffers take four times a text's size. So text without escapes is decoded where it
   * lies, and a huge one with escapes by the core.
   */
  private String string() throws IOException {
    int start = (int) parser.currentTokenLocation().getByteOffset() + 1;
    for (int end = start; end < source.length && source[end] != '\\'; end++) {
      if (source[end] == '"') {
        return new String(source, start, end - start, StandardCharsets.UTF_8);
      }
    }
    int end = source.length - start > HUGE_BYTES ? endOfString(start) : start;
    if (end - start > HUGE_BYTES) {
      Library.load();
      byte[] text = Native.unquote(source, start - 1, end - start + 2);
      if (text != null) {
        return new String(text, StandardCharsets.UTF_8);
      }
    }
    return parser.getText();
  }

  private int endOfString(int start) {
    int end = start;
    while (end < source.length && source[end] != '"') {
      end += source[end] == '\\' ? 2 : 1;
    }
    return end < source.length ? end : start;
  }

  /** A {@code Double}, unless the number has more digits or range than one. */
  private Number fraction() throws IOException {
    double near = parser.getDoubleValue();
    boolean inRange = Double.isFinite(near) && Math.abs(near) >= Double.MIN_NORMAL;
    if (inRange && parser.getTextLength() <= DOUBLE_DIGITS + 1) {
      return near;
    }
    BigDecimal exact = new BigDecimal(parser.getText());
    if (exact.signum() == 0 || (inRange && exact.precision() <= DOUBLE_DIGITS)) {
      return near;
    }
    return exact;
  }
}
