package dev.mcpdual.internal;

import dev.mcpdual.McpException;
import java.nio.charset.StandardCharsets;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * A JSON object, parsed when it is first read. A field of the wrong type counts as absent, as it
 * does in the core.
 */
public final class Fields {
  /** Null for an object inside another. */
  private final byte[] json;

  /** A map, or an {@link Unreadable} that holds one. */
  private volatile Object parsed;

  Fields(byte[] json) {
    this.json = json;
  }

  private Fields(byte[] json, Object parsed) {
    this.json = json;
    this.parsed = parsed;
  }

  public Fields(Map<String, Object> members) {
    this(null, members);
  }

  /** Reads text from the host now, so that a mistake in it shows at once. */
  public static Fields parse(String text) {
    Fields fields = new Fields(text.getBytes(StandardCharsets.UTF_8));
    try {
      fields.parsed();
    } catch (McpException cause) {
      throw new McpException(McpException.Kind.CONFIG, "the text is not a JSON object", cause);
    }
    return fields;
  }

  /** Reads one member of an object, and skips the others, which may be large. */
  public static Fields only(String name, byte[] json) {
    return new Fields(Collections.singletonMap(name, JsonReader.readMember(json, name)));
  }

  private Object parsed() {
    Object object = parsed;
    if (object == null) {
      object = JsonReader.readObject(json);
      parsed = object;
    }
    return object;
  }

  public Map<String, Object> all() {
    return asMap(readable(parsed()));
  }

  public String toJson() {
    return json == null ? JsonWriter.text(parsed) : new String(json, StandardCharsets.UTF_8);
  }

  public Object get(String name) {
    return readable(member(name));
  }

  /** The value, which may be {@link Unreadable}. */
  private Object member(String name) {
    return asMap(Unreadable.contentOf(parsed())).get(name);
  }

  /** Converts a member to the user's own type, or gives null if it is absent. */
  public <T> T convert(String name, Class<T> type) {
    return Databind.read(json == null ? JsonWriter.bytes(parsed) : json, name, type);
  }

  public String optionalString(String name) {
    return get(name) instanceof String text ? text : null;
  }

  public String string(String name) {
    return get(name) instanceof String text ? text : "";
  }

  public Boolean optionalFlag(String name) {
    return get(name) instanceof Boolean flag ? flag : null;
  }

  public boolean flag(String name) {
    return Boolean.TRUE.equals(get(name));
  }

  public Long optionalInteger(String name) {
    return get(name) instanceof Number number ? number.longValue() : null;
  }

  public Integer optionalInt(String name) {
    return get(name) instanceof Integer number ? number : null;
  }

  public long integer(String name) {
    return get(name) instanceof Number number ? number.longValue() : 0;
  }

  public Double optionalNumber(String name) {
    return get(name) instanceof Number number ? number.doubleValue() : null;
  }

  public double number(String name) {
    return get(name) instanceof Number number ? number.doubleValue() : 0;
  }

  public byte[] base64(String name) {
    try {
      return Base64.getDecoder().decode(string(name));
    } catch (IllegalArgumentException cause) {
      throw new McpException(McpException.Kind.PROTOCOL, "the server's base64 is invalid", cause);
    }
  }

  public Map<String, Object> optionalMap(String name) {
    return asMap(get(name));
  }

  public Map<String, Object> map(String name) {
    Map<String, Object> map = optionalMap(name);
    return map == null ? Map.of() : map;
  }

  /** An object's members in order. One that is not a string has the value null. */
  public Map<String, String> stringMap(String name) {
    Map<String, String> strings = new LinkedHashMap<>();
    map(name).forEach((key, value) -> strings.put(key, value instanceof String text ? text : null));
    return Collections.unmodifiableMap(strings);
  }

  public <T> T required(String name, Function<Fields, T> type) {
    return type.apply(fields(name));
  }

  public Fields fields(String name) {
    return fieldsOrEmpty(member(name));
  }

  public <T> T optional(String name, Function<Fields, T> type) {
    Fields fields = asFields(member(name));
    return fields == null ? null : type.apply(fields);
  }

  public List<String> strings(String name) {
    List<String> strings = new ArrayList<>();
    for (Object item : items(name)) {
      if (item instanceof String text) {
        strings.add(text);
      }
    }
    return Collections.unmodifiableList(strings);
  }

  /** A view that wraps each item on demand, so that calling the accessor in a loop stays cheap. */
  public <T> List<T> list(String name, Function<Fields, T> type) {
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
    return Unreadable.contentOf(member(name)) instanceof List<?> items ? items : List.of();
  }

  private static Object readable(Object value) {
    if (value instanceof Unreadable) {
      throw Unreadable.error(null);
    }
    return value;
  }

  private static Fields asFields(Object value) {
    return Unreadable.contentOf(value) instanceof Map<?, ?> ? new Fields(null, value) : null;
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
