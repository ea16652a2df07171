package dev.mcpdual.internal;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.core.util.ByteArrayBuilder;
import dev.mcpdual.JsonConverter;
import dev.mcpdual.McpException;
import dev.mcpdual.McpValue;
import dev.mcpdual.RawJson;
import java.io.IOException;
import java.io.StringWriter;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Set;

/**
 * Writes a value as its JSON, or refuses it. Maps, lists and scalars do not need {@link Databind}.
 */
public final class JsonWriter {
  private final JsonGenerator json;

  /** Null if the host has none. */
  private final JsonConverter converter;

  /**
   * The values being written when the depth limit was hit. If one is there twice, it is a cycle.
   */
  private Set<Object> open;

  JsonWriter(JsonGenerator json, JsonConverter converter) {
    this.json = json;
    this.converter = converter;
  }

  public static byte[] bytes(Object value) {
    return bytes(value, null);
  }

  public static byte[] bytes(Object value, JsonConverter converter) {
    ByteArrayBuilder output = new ByteArrayBuilder();
    try (JsonGenerator generator = JsonReader.FACTORY.createGenerator(output)) {
      new JsonWriter(generator, converter).write(value);
    } catch (IOException cause) {
      throw unwritable(cause);
    }
    return output.toByteArray();
  }

  static String text(Object value) {
    StringWriter output = new StringWriter();
    try (JsonGenerator generator = JsonReader.FACTORY.createGenerator(output)) {
      new JsonWriter(generator, null).write(value);
    } catch (IOException cause) {
      throw unwritable(cause);
    }
    return output.toString();
  }

  private static McpException unwritable(IOException failure) {
    // The core enforces the real limit on depth. Jackson's higher one only prevents a stack
    // overflow.
    if (failure instanceof StreamConstraintsException) {
      return new McpException(
          McpException.Kind.LIMIT, "a value is nested too deep to be sent as JSON", failure);
    }
    Throwable cause = failure instanceof ConverterFailure ? failure.getCause() : failure;
    return new McpException(
        McpException.Kind.CONFIG,
        "a value cannot be written as JSON: " + failure.getMessage(),
        cause);
  }

  static IOException cycle() {
    return new IOException("it holds itself");
  }

  static void checkFinite(double number) throws IOException {
    if (!Double.isFinite(number)) {
      throw new IOException("JSON has no " + number);
    }
  }

  void write(Object value) throws IOException {
    if (value == null) {
      json.writeNull();
    } else if (value instanceof String text) {
      json.writeString(text);
    } else if (value instanceof Boolean flag) {
      json.writeBoolean(flag);
    } else if (value instanceof Integer
        || value instanceof Long
        || value instanceof Short
        || value instanceof Byte) {
      json.writeNumber(((Number) value).longValue());
    } else if (value instanceof Double number) {
      checkFinite(number);
      json.writeNumber(number.doubleValue());
    } else if (value instanceof Float number) {
      checkFinite(number);
      json.writeNumber(number.floatValue());
    } else if (value instanceof BigDecimal || value instanceof BigInteger) {
      json.writeNumber(value.toString());
    } else {
      try {
        writeComposite(value);
      } catch (StreamConstraintsException tooDeep) {
        if (open == null) {
          open = Collections.newSetFromMap(new IdentityHashMap<>());
        }
        throw open.add(value) ? tooDeep : cycle();
      }
    }
  }

  private void writeComposite(Object value) throws IOException {
    if (value instanceof Map<?, ?> members) {
      json.writeStartObject();
      for (Map.Entry<?, ?> member : members.entrySet()) {
        json.writeFieldName(name(member.getKey()));
        write(member.getValue());
      }
      json.writeEndObject();
    } else if (value instanceof Collection<?> items) {
      json.writeStartArray();
      for (Object item : items) {
        write(item);
      }
      json.writeEndArray();
    } else if (value instanceof McpValue own) {
      write(own.toMap());
    } else if (value instanceof RawJson raw) {
      json.writeRawValue(raw.text());
    } else if (value instanceof Unreadable unreadable) {
      write(unreadable.content());
    } else {
      writeHostType(value);
    }
  }

  private void writeHostType(Object value) throws IOException {
    RawJson converted = converter == null ? null : converted(value);
    if (converted != null) {
      write(converted);
    } else if (Jackson3Tree.isNode(value.getClass())) {
      write(Jackson3Tree.unwrap(value));
    } else {
      Databind.write(json, value);
    }
  }

  private RawJson converted(Object value) throws IOException {
    try {
      String text = converter.toJson(value);
      return text == null ? null : new RawJson(text);
    } catch (Exception cause) {
      throw new ConverterFailure(value.getClass(), cause);
    }
  }

  private static String name(Object key) throws IOException {
    if (key instanceof String text) {
      return text;
    }
    if (key == null) {
      throw new IOException("a map has a null key");
    }
    String text = key.toString();
    if (text.equals(key.getClass().getName() + "@" + Integer.toHexString(key.hashCode()))) {
      throw new IOException("a map's key of type " + key.getClass().getName() + " has no text");
    }
    return text;
  }

  /** Its message names only the type, since that of the cause may quote the value. */
  private static final class ConverterFailure extends IOException {
    private static final long serialVersionUID = 1;

    ConverterFailure(Class<?> type, Exception cause) {
      super("the converter gave no valid JSON for " + type.getName(), cause);
    }
  }
}
