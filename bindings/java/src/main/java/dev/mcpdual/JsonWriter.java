package dev.mcpdual;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.core.util.ByteArrayBuilder;
import java.io.IOException;
import java.io.StringWriter;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;

/** Writes maps, lists and scalars as JSON. Only other objects need {@link Databind}. */
final class JsonWriter {
  private JsonWriter() {}

  /** An object from names and values in turn. Null values are left out. */
  static Map<String, Object> object(Object... pairs) {
    Map<String, Object> object = new LinkedHashMap<>();
    for (int i = 0; i < pairs.length; i += 2) {
      if (pairs[i + 1] != null) {
        object.put((String) pairs[i], pairs[i + 1]);
      }
    }
    return object;
  }

  static byte[] bytes(Object value) {
    ByteArrayBuilder output = new ByteArrayBuilder();
    try (JsonGenerator generator = JsonReader.FACTORY.createGenerator(output)) {
      write(generator, value);
    } catch (IOException cause) {
      throw unwritable(cause);
    }
    return output.toByteArray();
  }

  static String text(Object value) {
    StringWriter output = new StringWriter();
    try (JsonGenerator generator = JsonReader.FACTORY.createGenerator(output)) {
      write(generator, value);
    } catch (IOException cause) {
      throw unwritable(cause);
    }
    return output.toString();
  }

  private static McpException unwritable(IOException cause) {
    String why =
        cause instanceof StreamConstraintsException
            ? "it holds itself, or is nested too deeply"
            : cause.getMessage();
    return new McpException(
        McpException.Kind.CONFIG, "a value cannot be written as JSON: " + why, cause);
  }

  private static void write(JsonGenerator json, Object value) throws IOException {
    if (value == null) {
      json.writeNull();
    } else if (value instanceof String text) {
      json.writeString(text);
    } else if (value instanceof Boolean flag) {
      json.writeBoolean(flag);
    } else if (value instanceof Integer || value instanceof Long) {
      json.writeNumber(((Number) value).longValue());
    } else if (value instanceof Double || value instanceof Float) {
      if (!Double.isFinite(((Number) value).doubleValue())) {
        throw new IOException("JSON has no " + value);
      }
      json.writeNumber(value.toString());
    } else if (value instanceof BigDecimal || value instanceof BigInteger) {
      json.writeNumber(value.toString());
    } else if (value instanceof Map<?, ?> members) {
      json.writeStartObject();
      for (Map.Entry<?, ?> member : members.entrySet()) {
        if (member.getKey() == null) {
          throw new IOException("a map has a null key");
        }
        json.writeFieldName(member.getKey().toString());
        write(json, member.getValue());
      }
      json.writeEndObject();
    } else if (value instanceof Collection<?> items) {
      json.writeStartArray();
      for (Object item : items) {
        write(json, item);
      }
      json.writeEndArray();
    } else if (value instanceof McpValue own) {
      write(json, own.toMap());
    } else {
      Databind.write(json, value);
    }
  }
}
