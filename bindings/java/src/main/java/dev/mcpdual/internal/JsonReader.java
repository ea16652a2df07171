package dev.mcpdual.internal;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonFactoryBuilder;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.core.io.NumberOutput;
import com.fasterxml.jackson.core.util.JsonRecyclerPools;
import dev.mcpdual.McpException;
import dev.mcpdual.RawJson;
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
public final class JsonReader {
  /**
   * It has no limits on size, since the core has them. Buffers are in a shared pool, because a
   * virtual thread would never reuse a thread-local one.
   */
  static final JsonFactory FACTORY =
      new JsonFactoryBuilder()
          .streamReadConstraints(
              StreamReadConstraints.builder()
                  .maxStringLength(Integer.MAX_VALUE)
                  .maxNameLength(Integer.MAX_VALUE)
                  .maxNumberLength(Integer.MAX_VALUE)
                  .build())
          // Unlike Java 17, this writes the shortest decimal: 2e23 and not 1.9999999999999998e23.
          .enable(StreamWriteFeature.USE_FAST_DOUBLE_WRITER)
          .enable(StreamReadFeature.USE_FAST_DOUBLE_PARSER)
          .disable(JsonFactory.Feature.INTERN_FIELD_NAMES)
          .disable(JsonFactory.Feature.FAIL_ON_SYMBOL_HASH_OVERFLOW)
          .recyclerPool(JsonRecyclerPools.newBoundedPool(16))
          .build();

  /** Converting a longer number takes so long that a server could stall the host with it. */
  static final int MAX_DIGITS = 1000;

  /** Every decimal with this many digits survives the trip through a double. */
  private static final int SAFE_DOUBLE_DIGITS = 15;

  private static final int HUGE_BYTES = 8 << 20;

  private final byte[] source;
  private final JsonParser parser;
  private int unreadableNumbers;

  private JsonReader(byte[] source, JsonParser parser) {
    this.source = source;
    this.parser = parser;
  }

  /** Reads an object from UTF-8, as a map or an {@link Unreadable} that holds one. */
  static Object readObject(byte[] json) {
    try (JsonParser parser = FACTORY.createParser(json)) {
      if (parser.nextToken() == JsonToken.START_OBJECT) {
        Object object = new JsonReader(json, parser).object();
        if (parser.nextToken() == null) {
          return object;
        }
      }
      throw new McpException(McpException.Kind.PROTOCOL, "the JSON is not one object", null);
    } catch (IOException cause) {
      throw invalid(cause);
    }
  }

  /** Reads one member of an object, or gives null if it is absent. */
  static Object readMember(byte[] json, String name) {
    try (JsonParser parser = FACTORY.createParser(json)) {
      return findMember(parser, name)
          ? new JsonReader(json, parser).value(parser.currentToken())
          : null;
    } catch (IOException cause) {
      throw invalid(cause);
    }
  }

  /** Moves a new parser to a member's value. Returns false if that is absent or null. */
  static boolean findMember(JsonParser parser, String wanted) throws IOException {
    parser.nextToken();
    for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
      if (parser.nextToken() != JsonToken.VALUE_NULL && name.equals(wanted)) {
        return true;
      }
      parser.skipChildren();
    }
    return false;
  }

  /** Checks the syntax alone, since the core limits the depth. */
  public static boolean isOneValue(String text) {
    try (JsonParser parser = AnyDepth.FACTORY.createParser(text)) {
      return parser.nextToken() != null && parser.skipChildren().nextToken() == null;
    } catch (IOException invalid) {
      return false;
    }
  }

  private static McpException invalid(IOException cause) {
    return new McpException(McpException.Kind.PROTOCOL, "the JSON is invalid", cause);
  }

  private Object value(JsonToken token) throws IOException {
    return switch (token) {
      case START_OBJECT -> object();
      case START_ARRAY -> array();
      case VALUE_STRING -> string();
      case VALUE_NUMBER_INT, VALUE_NUMBER_FLOAT -> number(token);
      case VALUE_TRUE -> true;
      case VALUE_FALSE -> false;
      default -> null;
    };
  }

  private Object object() throws IOException {
    int unreadableBefore = unreadableNumbers;
    Map<String, Object> members = new LinkedHashMap<>();
    for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
      members.put(name, value(parser.nextToken()));
    }
    return marked(Collections.unmodifiableMap(members), unreadableBefore);
  }

  private Object array() throws IOException {
    int unreadableBefore = unreadableNumbers;
    List<Object> items = new ArrayList<>();
    for (JsonToken token = parser.nextToken();
        token != JsonToken.END_ARRAY;
        token = parser.nextToken()) {
      items.add(value(token));
    }
    return marked(Collections.unmodifiableList(items), unreadableBefore);
  }

  private Object marked(Object container, int unreadableBefore) {
    return unreadableNumbers == unreadableBefore ? container : new Unreadable(container);
  }

  /**
   * Jackson needs four times a string's size to decode it. So a string without escapes is copied
   * straight from the source, and a huge one with escapes is decoded by the core.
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

  private Object number(JsonToken token) throws IOException {
    if (hasTooManyDigits()) {
      return unreadableNumber();
    }
    try {
      return token == JsonToken.VALUE_NUMBER_INT ? parser.getNumberValue() : fraction(parser);
    } catch (NumberFormatException exponentTooLarge) {
      return unreadableNumber();
    }
  }

  private boolean hasTooManyDigits() throws IOException {
    return parser.getTextLength() > MAX_DIGITS
        && parser.getText().chars().filter(Character::isDigit).count() > MAX_DIGITS;
  }

  private Unreadable unreadableNumber() throws IOException {
    unreadableNumbers++;
    return new Unreadable(new RawJson(parser.getText()));
  }

  /** A {@code Double} if that is written back as the same number, or else a {@code BigDecimal}. */
  static Number fraction(JsonParser parser) throws IOException {
    double nearest = parser.getDoubleValue();
    boolean inRange = Double.isFinite(nearest) && Math.abs(nearest) >= Double.MIN_NORMAL;
    // One character is the point or the exponent's letter.
    if (inRange && parser.getTextLength() <= SAFE_DOUBLE_DIGITS + 1) {
      return nearest;
    }
    String text = parser.getText();
    String writtenBack = NumberOutput.toString(nearest, true);
    if (text.equals(writtenBack)) {
      return nearest;
    }
    BigDecimal exact = new BigDecimal(text);
    if (Double.isFinite(nearest) && exact.compareTo(new BigDecimal(writtenBack)) == 0) {
      return nearest;
    }
    return exact;
  }

  /** A class of its own, so that the factory is made only when it is first needed. */
  private static final class AnyDepth {
    static final JsonFactory FACTORY =
        JsonReader.FACTORY
            .copy()
            .setStreamReadConstraints(
                JsonReader.FACTORY
                    .streamReadConstraints()
                    .rebuild()
                    .maxNestingDepth(Integer.MAX_VALUE)
                    .build());
  }
}
