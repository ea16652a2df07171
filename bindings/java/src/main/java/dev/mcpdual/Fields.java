package dev.mcpdual;

import java.nio.charset.StandardCharsets;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * A JSON object, parsed when it is first read. A field of the wrong type counts as absent, as it
 * does in the core.
 */
final class Fields {
  /** Null for an object inside another. */
  private final byte[] json;

  private volatile Map<String, Object> parsed;

  /** Set if the members are read one by one, so that one beyond the parser's limits hides none. */
  private volatile Map<String, Unparsed> apart;

  Fields(byte[] json) {
    this.json = json;
  }

  Fields(Map<String, Object> parsed) {
    this.json = null;
    this.parsed = parsed;
  }

  /** Parses only the members that are asked for. */
  static Fields apart(byte[] json) {
    Fields fields = new Fields(json);
    fields.apart = Unparsed.members(json);
    return fields;
  }

  Map<String, Object> all() {
    Map<String, Object> members = parsed;
    if (members == null) {
      members = JsonReader.read(json);
      parsed = members;
    }
    return members;
  }

  String toJson() {
    return json == null ? JsonWriter.text(parsed) : new String(json, StandardCharsets.UTF_8);
  }

  Object get(String name) {
    return valueOf(member(name));
  }

  /** The value, or its {@link Unparsed} text. */
  private Object member(String name) {
    if (apart == null) {
      try {
        return all().get(name);
      } catch (McpException error) {
        if (error.kind() != McpException.Kind.LIMIT) {
          throw error;
        }
        apart = Unparsed.members(json);
      }
    }
    return apart.get(name);
  }

  /** Converts a member to the user's own type, or gives null if it is absent. */
  <T> T convert(String name, Class<T> type) {
    return Databind.read(json == null ? JsonWriter.bytes(parsed) : json, name, type);
  }

  String optionalString(String name) {
    return get(name) instanceof String text ? text : null;
  }

  String string(String name) {
    return get(name) instanceof String text ? text : "";
  }

  Boolean optionalFlag(String name) {
    return get(name) instanceof Boolean flag ? flag : null;
  }

  boolean flag(String name) {
    return Boolean.TRUE.equals(get(name));
  }

  Long optionalInteger(String name) {
    return get(name) instanceof Number number ? number.longValue() : null;
  }

  long integer(String name) {
    return get(name) instanceof Number number ? number.longValue() : 0;
  }

  Double optionalNumber(String name) {
    return get(name) instanceof Number number ? number.doubleValue() : null;
  }

  double number(String name) {
    return get(name) instanceof Number number ? number.doubleValue() : 0;
  }

  byte[] base64(String name) {
    try {
      return Base64.getDecoder().decode(string(name));
    } catch (IllegalArgumentException cause) {
      throw new McpException(McpException.Kind.PROTOCOL, "the server's base64 is invalid", cause);
    }
  }

  Map<String, Object> optionalMap(String name) {
    return asMap(get(name));
  }

  Map<String, Object> map(String name) {
    Map<String, Object> map = optionalMap(name);
    return map == null ? Map.of() : map;
  }

  Fields fields(String name) {
    return fieldsOrEmpty(member(name));
  }

  <T> T optional(String name, Function<Fields, T> type) {
    Fields fields = asFields(member(name));
    return fields == null ? null : type.apply(fields);
  }

  List<String> strings(String name) {
    List<String> strings = new ArrayList<>();
    for (Object item : items(name)) {
      if (valueOf(item) instanceof String text) {
        strings.add(text);
      }
    }
    return Collections.unmodifiableList(strings);
  }

  /** A view, so that a loop by index does not convert the whole list each time round. */
  <T> List<T> list(String name, Function<Fields, T> type) {
    List<?> items = items(name);
    return new AbstractList<>() {
      @Override
      public T get(int index) {
        return type.apply(fieldsOrEmpty(items.get(index)));
      }

      @Override
      public int size() {
        return items.size();
      }
    };
  }

  private List<?> items(String name) {
    Object member = member(name);
    if (member instanceof Unparsed text && text.startsWith('[')) {
      return text.parts();
    }
    return member instanceof List<?> items ? items : List.of();
  }

  private static Object valueOf(Object member) {
    return member instanceof Unparsed text ? text.value() : member;
  }

  private static Fields asFields(Object member) {
    if (member instanceof Unparsed text && text.startsWith('{')) {
      return new Fields(text.bytes());
    }
    return member instanceof Map<?, ?> ? new Fields(asMap(member)) : null;
  }

  private static Fields fieldsOrEmpty(Object member) {
    Fields fields = asFields(member);
    return fields == null ? new Fields(Map.of()) : fields;
  }

  @SuppressWarnings("unchecked") // JsonReader makes no other kind of map.
  private static Map<String, Object> asMap(Object value) {
    return value instanceof Map<?, ?> ? (Map<String, Object>) value : null;
  }
}
