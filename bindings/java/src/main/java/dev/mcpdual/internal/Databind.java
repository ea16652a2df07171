package dev.mcpdual.internal;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.core.util.JsonGeneratorDelegate;
import com.fasterxml.jackson.core.util.JsonParserDelegate;
import com.fasterxml.jackson.databind.BeanDescription;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationConfig;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.ser.BeanSerializerModifier;
import com.fasterxml.jackson.databind.ser.std.BeanSerializerBase;
import com.fasterxml.jackson.datatype.jsr310.JavaTimeModule;
import dev.mcpdual.McpException;
import dev.mcpdual.McpValue;
import dev.mcpdual.RawJson;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.Year;
import java.time.YearMonth;
import java.time.ZonedDateTime;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;

/**
 * Converts the user's own types. It is slow to start, so it is loaded only for those who have some.
 */
final class Databind {
  /** Jackson would write these as numbers or arrays of numbers. */
  private static final List<Class<?>> WRITTEN_AS_ISO_TEXT =
      List.of(
          Duration.class,
          Instant.class,
          LocalDate.class,
          LocalDateTime.class,
          LocalTime.class,
          OffsetDateTime.class,
          OffsetTime.class,
          Year.class,
          YearMonth.class,
          ZonedDateTime.class);

  private static final ObjectMapper MAPPER = mapper();

  private Databind() {}

  private static ObjectMapper mapper() {
    StreamReadConstraints limits =
        JsonReader.FACTORY
            .streamReadConstraints()
            .rebuild()
            .maxNumberLength(JsonReader.MAX_DIGITS)
            .build();
    ObjectMapper mapper =
        new ObjectMapper(JsonReader.FACTORY.copy().setStreamReadConstraints(limits))
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .disable(DeserializationFeature.ADJUST_DATES_TO_CONTEXT_TIME_ZONE)
            .registerModule(new JavaTimeModule())
            .registerModule(new SimpleModule().setSerializerModifier(new NoGuessing()));
    for (Class<?> type : WRITTEN_AS_ISO_TEXT) {
      mapper.configOverride(type).setFormat(JsonFormat.Value.forShape(JsonFormat.Shape.STRING));
    }
    return mapper;
  }

  static void write(JsonGenerator json, Object value) throws IOException {
    try {
      MAPPER.writeValue(new FiniteNumbers(json), value);
    } catch (JsonMappingException failure) {
      if (failure.getCause() instanceof StreamConstraintsException tooDeep) {
        throw hasCycle(failure.getPath()) ? JsonWriter.cycle() : tooDeep;
      }
      throw failure;
    }
  }

  private static boolean hasCycle(List<JsonMappingException.Reference> path) {
    Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
    return !path.stream().allMatch(step -> seen.add(step.getFrom()));
  }

  /** Reads one member of an object, straight from its text. */
  static <T> T read(byte[] json, String member, Class<T> type) {
    try (JsonParser parser = MAPPER.createParser(json)) {
      return JsonReader.findMember(parser, member)
          ? MAPPER.readValue(new ExactNumbers(parser), type)
          : null;
    } catch (StreamConstraintsException | NumberFormatException cause) {
      throw Unreadable.error(cause);
    } catch (IOException cause) {
      throw new McpException(
          McpException.Kind.PROTOCOL,
          "the server's " + member + " does not fit " + type.getName(),
          cause);
    }
  }

  /** Replaces Jackson's serializer for the types whose getters do not give their JSON. */
  private static final class NoGuessing extends BeanSerializerModifier {
    private static final long serialVersionUID = 1;

    @Override
    public JsonSerializer<?> modifySerializer(
        SerializationConfig config, BeanDescription bean, JsonSerializer<?> chosen) {
      Class<?> type = bean.getBeanClass();
      if (type == RawJson.class
          || McpValue.class.isAssignableFrom(type)
          || Jackson3Tree.isNode(type)) {
        return new Known();
      }
      String objection = chosen instanceof BeanSerializerBase ? BeanCheck.objectionTo(bean) : null;
      return objection == null ? chosen : new Refused(type.getName() + " " + objection);
    }
  }

  /** Hands a value inside one of the host's objects back to {@link JsonWriter}. */
  private static final class Known extends JsonSerializer<Object> {
    @Override
    public void serialize(Object value, JsonGenerator json, SerializerProvider provider)
        throws IOException {
      new JsonWriter(json, null).write(value);
    }
  }

  private static final class Refused extends JsonSerializer<Object> {
    private final String why;

    Refused(String why) {
      this.why = why;
    }

    @Override
    public void serialize(Object value, JsonGenerator json, SerializerProvider provider)
        throws IOException {
      throw new IOException(why + ". Pass its JSON as a RawJson, or use setJsonConverter");
    }
  }

  /** Where the host's type does not say which kind of number it wants, Jackson would round. */
  private static final class ExactNumbers extends JsonParserDelegate {
    ExactNumbers(JsonParser parser) {
      super(parser);
    }

    @Override
    public NumberTypeFP getNumberTypeFP() throws IOException {
      return needsDecimal() ? NumberTypeFP.BIG_DECIMAL : super.getNumberTypeFP();
    }

    @Override
    public Number getNumberValue() throws IOException {
      return needsDecimal() ? getDecimalValue() : super.getNumberValue();
    }

    private boolean needsDecimal() throws IOException {
      return hasToken(JsonToken.VALUE_NUMBER_FLOAT)
          && JsonReader.fraction(delegate) instanceof BigDecimal;
    }
  }

  /** Jackson would write NaN and the infinities as strings. */
  private static final class FiniteNumbers extends JsonGeneratorDelegate {
    FiniteNumbers(JsonGenerator json) {
      super(json, false);
    }

    @Override
    public void writeNumber(double number) throws IOException {
      JsonWriter.checkFinite(number);
      super.writeNumber(number);
    }

    @Override
    public void writeNumber(float number) throws IOException {
      JsonWriter.checkFinite(number);
      super.writeNumber(number);
    }

    @Override
    public void writeArray(double[] numbers, int offset, int length) throws IOException {
      for (int at = offset; at < offset + length; at++) {
        JsonWriter.checkFinite(numbers[at]);
      }
      super.writeArray(numbers, offset, length);
    }
  }
}
