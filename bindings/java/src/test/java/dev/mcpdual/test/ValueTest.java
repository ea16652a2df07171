package dev.mcpdual.test;

import static dev.mcpdual.test.Support.assertFails;
import static dev.mcpdual.test.Support.echo;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.mcpdual.CallToolResult;
import dev.mcpdual.Content;
import dev.mcpdual.EmbeddedResource;
import dev.mcpdual.McpClientAdapter;
import dev.mcpdual.McpException;
import dev.mcpdual.McpException.Kind;
import dev.mcpdual.MediaContent;
import dev.mcpdual.ResourceLink;
import dev.mcpdual.Tool;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ValueTest {
  @AutoClose private final Fixture server = Fixture.stdio("modern");
  @AutoClose private final McpClientAdapter client = server.client();

  record Point(int x, BigDecimal y) {}

  private CallToolResult raw(String json) {
    return client.callTool("raw", Map.of("json", json));
  }

  @Test
  void anyJsonComesBackAsItWasSent() {
    Random random = new Random(7);
    for (int round = 0; round < 200; round++) {
      Map<String, ?> arguments =
          Map.of("object", Map.of(text(random), value(random, 3)), "string", text(random));
      assertEquals(arguments, client.callTool("typed", arguments).structuredContent());
    }
  }

  private static String text(Random random) {
    String[] pieces = {"a", " ", "\0", "\"", "\\", "\n", "é", "€", "😀", "\\u0041", "/"};
    return random
        .ints(random.nextInt(5), 0, pieces.length)
        .mapToObj(i -> pieces[i])
        .collect(Collectors.joining());
  }

  private static Object value(Random random, int depth) {
    return switch (random.nextInt(depth > 0 ? 8 : 6)) {
      case 0 -> random.nextBoolean();
      case 1 -> random.nextInt();
      case 2 -> random.nextLong() | 1L << 60;
      case 3 -> random.nextDouble();
      case 4 -> new BigInteger(100, random).setBit(99);
      case 5 -> text(random);
      case 6 -> Arrays.asList(value(random, depth - 1), null, value(random, depth - 1));
      default -> Map.of(text(random), value(random, depth - 1));
    };
  }

  @Test
  void emojiAndNulSurviveAndALoneSurrogateIsReplaced() {
    assertEquals("😀\0é", echo(client, "😀\0é"));
    assertEquals("a\uFFFDb", echo(client, "a\uD83Db"));
  }

  @Test
  void aHugeTextWithEscapesIsReadLikeAnyOther() {
    String text = "a\n".repeat(2_000_000) + "\u00e9\"\\\ud83d\ude00".repeat(300_000);
    assertTrue(text.equals(echo(client, text)));
  }

  @Test
  void textIsFoundWhateverTheSpacing() {
    var result =
        raw("{ \"structuredContent\" :\t[ \"a\" ,\t\"b\", { \"k\"  :  \"c\" , \"é\":\"\" } ] }");
    assertEquals(List.of("a", "b", Map.of("k", "c", "é", "")), result.structuredContent());
  }

  @Test
  void numbersAreNeverRounded() {
    var result = raw("{\"structuredContent\":[0.1234567890123456789012,1e400,1e-400,0.0,2.5]}");
    assertEquals(
        List.of(
            new BigDecimal("0.1234567890123456789012"),
            new BigDecimal("1e400"),
            new BigDecimal("1e-400"),
            0.0,
            2.5),
        result.structuredContent());
  }

  @Test
  void aDecimalIsADoubleOnlyIfThatKeepsItsValue() {
    String numbers =
        "[9007199254740993.0,0.10000000000000001,9.000000000000001,0.30000000000000004,2e23]";
    var result = raw("{\"structuredContent\":" + numbers + "}");
    var expected =
        List.of(
            new BigDecimal("9007199254740993.0"),
            new BigDecimal("0.10000000000000001"),
            new BigDecimal("9.000000000000001"),
            0.30000000000000004,
            2e23);
    assertEquals(expected, result.structuredContent());
    assertEquals(expected, result.structuredContent(Object.class));
    assertEquals(expected, List.of(result.structuredContent(Number[].class)));
    assertEquals(expected.get(1), result.structuredContent(JsonNode.class).get(1).numberValue());
  }

  @Test
  void anyDecimalIsWrittenBackWithItsValue() {
    Random random = new Random(11);
    List<BigDecimal> numbers = new ArrayList<>(List.of(new BigDecimal("2e23")));
    for (int round = 0; round < 2000; round++) {
      var digits = new BigInteger(1 + random.nextInt(64), random);
      numbers.add(new BigDecimal(digits, random.nextInt(-330, 330) / (round % 2 == 0 ? 1 : 15)));
    }
    Content block = raw("{\"content\":[{\"n\":" + numbers + "}]}").content().get(0);
    String[] written = block.toJson().replaceAll(".*\\[|].*", "").split(",");
    for (int i = 0; i < numbers.size(); i++) {
      assertEquals(
          0,
          numbers.get(i).compareTo(new BigDecimal(written[i])),
          numbers.get(i) + " became " + written[i]);
    }
  }

  @Test
  void ownTypesGoThroughJackson() {
    record Wrapper(Point object) {}
    Point point = new Point(1, new BigDecimal("0.10"));
    var result = client.callTool("typed", Map.of("object", point, "array", new int[] {1}));
    assertEquals(point, result.structuredContent(Wrapper.class).object());
    assertFails(Kind.PROTOCOL, () -> result.structuredContent(int[].class));
    assertNull(client.callTool("echo", Map.of("text", "hi")).structuredContent(Point.class));
  }

  @Test
  void whatIsNotJsonIsRefusedBeforeItIsSent() {
    Map<String, Object> cycle = new HashMap<>();
    cycle.put("self", cycle);
    for (Object bad : List.of(Double.NaN, new Object(), cycle)) {
      assertFails(Kind.CONFIG, () -> client.callTool("typed", Map.of("object", bad)));
      assertFails(Kind.CONFIG, client.callToolAsync("typed", Map.of("object", bad)));
    }
    assertEquals(List.of(), server.sent("tools/call"));
  }

  @Test
  void eachKindOfContentHasItsType() {
    List<Content> blocks = client.callTool("media", Map.of()).content();
    assertEquals(
        List.of("image", "audio", "resource_link", "resource", "scent"),
        blocks.stream().map(Content::type).toList());
    assertTrue(((MediaContent) blocks.get(0)).bytes().length > 0);
    assertTrue(((ResourceLink) blocks.get(2)).resource().uri().startsWith("fixture://"));
    assertTrue(((EmbeddedResource) blocks.get(3)).resource().bytes().length > 0);
    assertTrue(blocks.get(4).toJson().contains("\"type\":\"scent\""));
    assertEquals((byte) 255, client.readResource("fixture://blob").contents().get(0).bytes()[255]);
  }

  @Test
  void oddResultsAreReadLeniently() {
    var result =
        raw("{\"content\":[7,{\"type\":\"text\",\"text\":\"a\"}],\"isError\":\"no\",\"new\":null}");
    assertEquals("a", result.text());
    assertFalse(result.isError());
    assertTrue(result.toMap().containsKey("new"));
    assertTrue(client.callTool("fail", Map.of()).isError());
  }

  @Test
  void aResultNestsAsDeepAsTheLimitAndNoDeeper() throws Exception {
    String deepest = "[".repeat(255) + "]".repeat(255);
    var error = assertFails(Kind.LIMIT, () -> raw("{\"structuredContent\":[" + deepest + "]}"));
    assertTrue(error.outcomeUnknown());
    Object content = raw("{\"structuredContent\":" + deepest + "}").structuredContent();
    assertEquals(deepest, Support.JSON.writeValueAsString(content));
  }

  private static Map<String, ?> argumentsOfDepth(int levels, UnaryOperator<Object> wrap) {
    Object value = 1;
    // The parameters and the arguments are two levels.
    for (int level = 2; level < levels; level++) {
      value = wrap.apply(value);
    }
    return Map.of("object", value);
  }

  @Test
  void argumentsNestAsDeepAsTheLimitAndNoDeeper() {
    record Box(Object inner) {}
    for (var wrap : List.<UnaryOperator<Object>>of(inner -> Map.of("inner", inner), Box::new)) {
      for (int levels : List.of(257, 200_000)) {
        var arguments = argumentsOfDepth(levels, wrap);
        var error = assertFails(Kind.LIMIT, () -> client.callTool("typed", arguments));
        assertFalse(error.outcomeUnknown());
      }
      assertEquals(
          argumentsOfDepth(256, inner -> Map.of("inner", inner)),
          client.callTool("typed", argumentsOfDepth(256, wrap)).structuredContent());
    }
  }

  @Test
  void anErrorHasTheCoresFieldsAndCanBeSerialized() throws Exception {
    var error =
        assertFails(
            Kind.CONNECTION, () -> client.callTool("crash", Map.of("code", 3, "text", "boom")));
    var bytes = new ByteArrayOutputStream();
    new ObjectOutputStream(bytes).writeObject(error);
    var copy =
        (McpException)
            new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
    assertEquals(3, copy.exitStatus());
    assertTrue(copy.stderr().contains("boom"));
    assertTrue(copy.outcomeUnknown());

    String script =
        """
        [{"on": "tools/call", "do": [{"http": {"status": 429, "headers": {"Retry-After": "7"}, "body": ""}}]}]
        """;
    try (var busy = Fixture.http("modern", "--script", script);
        var turnedAway = busy.client()) {
      var refusal = assertFails(Kind.HTTP, () -> echo(turnedAway, "hi"));
      assertEquals(429, refusal.status());
      assertEquals(Duration.ofSeconds(7), refusal.retryAfter());
    }
  }

  static List<String> beyondTheParser() {
    return List.of("9".repeat(1500), "1e99999999999");
  }

  /** A stdio server that gives its first request this answer, byte for byte. */
  private static McpClientAdapter answering(String members) {
    String script =
        """
        read -r line
        id=$(printf %s "$line" | grep -o '"id":[0-9]*')
        printf '{"jsonrpc":"2.0",%s,%s}\\n' "$id" "$0"
        cat >/dev/null
        """;
    var scripted = new McpClientAdapter(List.of("sh", "-c", script, members));
    scripted.setProtocolVersion("2026-07-28");
    return scripted;
  }

  @ParameterizedTest(name = "{index}")
  @MethodSource("beyondTheParser")
  void unreadableDataDoesNotHideItsError(String value) {
    String answer = "\"error\":{\"code\":7,\"message\":\"no\",\"data\":" + value + "}";
    try (var scripted = answering(answer)) {
      var error = assertFails(Kind.PROTOCOL, () -> echo(scripted, "hi"));
      assertEquals(7, error.code());
      assertFails(Kind.LIMIT, error::data);
      assertTrue(error.toJson().contains(value));
    }
  }

  @ParameterizedTest(name = "{index}")
  @MethodSource("beyondTheParser")
  void anUnreadableSchemaHidesNothingElse(String value) {
    String answer =
        """
        "result":{"resultType":"complete","tools":[ \
        {"name" : "odd", "title": "\\"],:{e\\\\", "icons": [ ], "inputSchema": {"default": %s}} , \
        {"name": "plain", "inputSchema": {"type": "object"}}]}\
        """;
    try (var scripted = answering(answer.formatted(value))) {
      List<Tool> tools = scripted.listTools().tools();
      assertEquals(List.of("odd", "plain"), tools.stream().map(Tool::name).toList());
      assertEquals("\"],:{e\\", tools.get(0).title());
      assertEquals(List.of(), tools.get(0).icons());
      assertFails(Kind.LIMIT, tools.get(0)::inputSchema);
      assertTrue(tools.get(0).toJson().contains(value));
      assertEquals(Map.of("type", "object"), tools.get(1).inputSchema());
    }
  }
}
