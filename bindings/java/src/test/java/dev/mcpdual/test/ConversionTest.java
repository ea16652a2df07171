package dev.mcpdual.test;

import static dev.mcpdual.test.Support.JSON;
import static dev.mcpdual.test.Support.assertFails;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonInclude.Include;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.gson.JsonParser;
import com.google.gson.JsonPrimitive;
import dev.mcpdual.CallOptions;
import dev.mcpdual.ElicitResult;
import dev.mcpdual.McpClientAdapter;
import dev.mcpdual.McpConfig;
import dev.mcpdual.McpException.Kind;
import dev.mcpdual.McpGroup;
import dev.mcpdual.McpValue;
import dev.mcpdual.RawJson;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.MonthDay;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.Period;
import java.time.Year;
import java.time.YearMonth;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Date;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.annotation.JsonNaming;
import tools.jackson.databind.json.JsonMapper;

/** A host's value is sent as its JSON or refused, and a result serializes as its own. */
class ConversionTest {
  private static final JsonMapper JACKSON_3 = JsonMapper.builder().build();
  private static final String TREE =
      """
      {"a":[1,2.5,123456789012345678901234567890,true,null,"é\\n\\"😀"],"b":{},"c":[]}\
      """;

  @AutoClose private final Fixture server = Fixture.stdio("modern");
  @AutoClose private final McpClientAdapter client = server.client();

  record Box(Object inner) {}

  @JsonNaming(PropertyNamingStrategies.SnakeCaseStrategy.class)
  record Renamed(String firstName) {}

  /** Jackson alone would write {@code {"empty":false}}. */
  static final class Bag {
    private final List<String> items = List.of("a");

    public int size() {
      return items.size();
    }

    public boolean isEmpty() {
      return items.isEmpty();
    }
  }

  /** Checks what the server gets for a value, by itself and inside a record. */
  private void assertSent(String expected, Object value) throws IOException {
    var result = client.callTool("typed", Map.of("array", List.of(value, new Box(value))));
    assertEquals(
        JSON.readTree("[%s,{\"inner\":%1$s}]".formatted(expected)),
        result.structuredContent(JsonNode.class).get("array"));
  }

  @Test
  void aTreeOfEitherJacksonIsSentAsItsJson() throws IOException {
    assertSent(TREE, JSON.readTree(TREE));
    assertSent(TREE, JACKSON_3.readTree(TREE));
    for (var leaf : JACKSON_3.readTree(TREE).get("a")) {
      assertSent(leaf.toString(), leaf);
    }
    assertSent(
        "{\"bytes\":\"AQ==\",\"own\":{\"inner\":1}}",
        JACKSON_3.createObjectNode().put("bytes", new byte[] {1}).putPOJO("own", new Box(1)));
  }

  @Test
  void timesAreIsoTextBothWays() throws IOException {
    String paris = "2027-01-04T10:15:00+01:00";
    for (var time :
        List.of(
            Map.entry("2027-01-04T09:15:00Z", Instant.parse(paris)),
            Map.entry("2027-01-04", LocalDate.of(2027, 1, 4)),
            Map.entry("2027-01-04T10:15:00", LocalDateTime.of(2027, 1, 4, 10, 15)),
            Map.entry("10:15:00", LocalTime.of(10, 15)),
            Map.entry("10:15:30+01:00", OffsetTime.parse("10:15:30+01:00")),
            Map.entry(paris, OffsetDateTime.parse(paris)),
            Map.entry(paris, ZonedDateTime.parse(paris + "[Europe/Paris]")),
            Map.entry("PT1M30S", Duration.ofSeconds(90)),
            Map.entry("P3D", Period.ofDays(3)),
            Map.entry("2027", Year.of(2027)),
            Map.entry("2027-01", YearMonth.of(2027, 1)),
            Map.entry("--01-04", MonthDay.of(1, 4)),
            Map.entry("Europe/Paris", ZoneId.of("Europe/Paris")))) {
      assertSent('"' + time.getKey() + '"', time.getValue());
    }
    record Own(@JsonFormat(pattern = "dd.MM.yyyy") LocalDate day) {}
    assertSent("{\"day\":\"04.01.2027\"}", new Own(LocalDate.of(2027, 1, 4)));

    record Stamp(OffsetDateTime string) {}
    Stamp stamp = new Stamp(OffsetDateTime.parse(paris));
    assertEquals(stamp, client.callTool("typed", stamp).structuredContent(Stamp.class));
  }

  @Test
  void beansAreStillWrittenAsJacksonWritesThem() throws IOException {
    record Sized(int size) {}
    class Derived {
      public String getName() {
        return "Ada";
      }
    }
    for (Object value : List.of(new Sized(1), new Derived(), new Date(7), Kind.LIMIT, 'c')) {
      assertSent(JSON.writeValueAsString(value), value);
    }
  }

  @Test
  void rawJsonIsSentAsItIsAndMustBeOneValue() throws IOException {
    assertSent(TREE, new RawJson("\n" + TREE + "\r\n"));
    String emoji = "\"a" + "😀".repeat(20_000) + '"';
    assertSent(emoji, new RawJson(emoji));
    String exact = client.callTool("typed", new RawJson("{\"array\":[1.10]}")).toJson();
    assertTrue(exact.contains("[1.10]"), exact);
    for (String bad : List.of("", "secret", "{", "[\"\\q\"]", "1 2", "{},\"name\":\"secret\"")) {
      var error = assertFails(Kind.CONFIG, () -> new RawJson(bad));
      assertFalse(error.toString().contains("secret"));
    }
  }

  @Test
  void oneValueCanHoldAllTheArguments() throws IOException {
    record Sum(int a, int b) {}
    String json = "{\"a\":2,\"b\":3}";
    for (Object all :
        List.of(new Sum(2, 3), new RawJson(json), JSON.readTree(json), JACKSON_3.readTree(json))) {
      assertEquals(Map.of("sum", 5), client.callTool("add", all).structuredContent());
      assertEquals(Map.of("sum", 5), client.callToolAsync("add", all).join().structuredContent());
    }
    assertFails(Kind.CONFIG, () -> client.callTool("add", json));
  }

  @Test
  void whatWouldBeAGuessIsRefused() {
    List<Object> cycle = new ArrayList<>();
    cycle.add(new Box(cycle));
    for (Object bad :
        List.of(
            JsonParser.parseString(TREE),
            new JsonPrimitive(1),
            new Bag(),
            new Renamed("Ada"),
            Double.NaN,
            new double[] {Double.POSITIVE_INFINITY},
            new float[] {Float.NaN},
            JSON.createArrayNode().add(Double.NaN),
            JACKSON_3.createArrayNode().add(Double.NaN),
            JACKSON_3.missingNode(),
            cycle)) {
      assertFails(Kind.CONFIG, () -> client.callTool("typed", Map.of("array", List.of(bad))));
      assertFails(Kind.CONFIG, () -> client.callTool("typed", Map.of("object", new Box(bad))));
    }
    var keyedByIdentity = Map.of("object", Map.of(new Object(), 1));
    assertFails(Kind.CONFIG, () -> client.callTool("typed", keyedByIdentity));
    assertEquals(List.of(), server.sent("tools/call"));
  }

  @Test
  void aHostMayConvertItsOwnTypes() throws IOException {
    client.setJsonConverter(JACKSON_3::writeValueAsString);
    assertSent("{\"first_name\":\"Ada\"}", new Renamed("Ada"));
    client.setJsonConverter(JSON::writeValueAsString);
    assertSent("{\"empty\":false}", new Bag());

    client.setJsonConverter(value -> value instanceof Bag ? "\"bag\"" : null);
    client.setElicitationHandler(question -> ElicitResult.accept(Map.of("name", new Bag())));
    var meta = new CallOptions().meta(Map.of("own", List.of(new Bag(), Year.of(2027))));
    client.callTool("ask", Map.of(), meta);
    JsonNode answered = server.sent("tools/call").get(3).at("/message/params");
    assertEquals("[\"bag\",\"2027\"]", answered.at("/_meta/own").toString());
    assertEquals("bag", answered.get("inputResponses").findValue("name").asText());
  }

  @Test
  void aConverterThatFailsSendsNothing() {
    var thrown = new IOException("secret");
    client.setJsonConverter(
        value -> {
          throw thrown;
        });
    var error = assertFails(Kind.CONFIG, () -> client.callTool("typed", new Bag()));
    assertSame(thrown, error.getCause());
    assertFalse(error.getMessage().contains("secret"));
    client.setJsonConverter(value -> "{},\"name\":\"crash\"");
    assertFails(Kind.CONFIG, client.callToolAsync("typed", new Bag()));
    assertEquals(List.of(), server.sent("tools/call"));
  }

  @Test
  void aGroupsConverterReachesItsClients() throws IOException {
    String config = JSON.writeValueAsString(Map.of("mcpServers", Map.of("one", server.entry())));
    try (var group = new McpGroup(McpConfig.text(config))) {
      group.setJsonConverter(value -> "{\"text\":\"hi\"}");
      assertEquals("hi", group.callTool("one__echo", new Bag()).text());
      assertEquals("hi", group.client("one").callTool("echo", new Bag()).text());
    }
  }

  @Test
  void eitherJacksonSerializesAResultAsItsWireJson() throws IOException {
    var sparse2 = new ObjectMapper().setDefaultPropertyInclusion(Include.NON_EMPTY);
    var sparse3 =
        JsonMapper.builder()
            .changeDefaultPropertyInclusion(
                all ->
                    all.withValueInclusion(Include.NON_EMPTY)
                        .withContentInclusion(Include.NON_EMPTY))
            .build();
    String odd = "{\"content\":[],\"new\":null,\"structuredContent\":" + TREE + "}";
    for (McpValue value :
        List.of(
            client.callTool("raw", Map.of("json", odd)),
            client.callTool("fail", Map.of()),
            client.callTool("media", Map.of()).content().get(0),
            client.listTools(),
            client.listTools().tools().get(0),
            client.discover())) {
      JsonNode wire = JSON.readTree(value.toJson());
      for (String written :
          List.of(
              JSON.writeValueAsString(value),
              sparse2.writeValueAsString(value),
              JSON.valueToTree(value).toString(),
              JACKSON_3.writeValueAsString(value),
              sparse3.writeValueAsString(value),
              JACKSON_3.valueToTree(value).toString())) {
        assertEquals(wire, JSON.readTree(written));
      }
      assertSent(value.toJson(), value);
    }
  }
}
