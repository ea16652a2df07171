package dev.mcpdual.test;

import static dev.mcpdual.test.Support.assertFails;
import static dev.mcpdual.test.Support.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.mcpdual.CallOptions;
import dev.mcpdual.CallToolResult;
import dev.mcpdual.CompletionReference;
import dev.mcpdual.ElicitResult;
import dev.mcpdual.Elicitation;
import dev.mcpdual.Filter;
import dev.mcpdual.InputRequired;
import dev.mcpdual.ListToolsResult;
import dev.mcpdual.McpClientAdapter;
import dev.mcpdual.McpException;
import dev.mcpdual.McpException.Kind;
import dev.mcpdual.Subscription;
import dev.mcpdual.TextContent;
import dev.mcpdual.Tool;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FeatureTest {
  private static final ElicitResult ADA = ElicitResult.accept(Map.of("name", "Ada"));

  @AutoClose
  private final Fixture server = Fixture.http("modern", "--page-size", "5", "--ttl-ms", "600000");

  @AutoClose private final McpClientAdapter client = server.client();

  private static JsonNode json(CallToolResult result) {
    return result.structuredContent(JsonNode.class);
  }

  @Test
  void aHandlerAnswersFormsAndUrls() {
    assertFails(Kind.PROTOCOL, () -> client.callTool("nothing", Map.of()));
    assertThrows(McpException.class, () -> client.callTool("ask", Map.of()));
    List<Elicitation> asked = new CopyOnWriteArrayList<>();
    client.setElicitationHandler(
        question -> {
          asked.add(question);
          return question.url() == null ? ADA : ElicitResult.decline();
        });
    JsonNode content = json(client.callTool("ask", Map.of())).get("content");
    assertEquals("Ada 30", content.get("name").asText() + " " + content.get("age"));
    assertEquals(
        "decline", json(client.callToolAsync("visit", Map.of()).join()).get("action").asText());
    assertEquals(List.of("form", "url"), asked.stream().map(Elicitation::mode).toList());
    assertEquals(List.of("name"), asked.get(0).requestedSchema().get("required"));

    var own = new CallOptions().onElicitation(question -> ElicitResult.cancel());
    assertTrue(
        client.readResource("fixture://ask", own).contents().get(0).text().contains("cancel"));
  }

  @Test
  void aStoredRoundResumesOnAnotherClient() {
    String stored =
        client.getPrompt("ask", Map.of(), new CallOptions().manualInput()).inputRequired().toJson();
    InputRequired round = InputRequired.fromJson(stored);
    assertEquals("form", round.requests().get("answer").mode());
    try (var other = server.client()) {
      var result =
          other.getPrompt("ask", Map.of(), new CallOptions().resume(round, Map.of("answer", ADA)));
      assertNull(result.inputRequired());
      assertTrue(((TextContent) result.messages().get(0).content()).text().contains("\"age\":30"));
    }
    for (String bad : List.of("", "[]", "{", "{}")) {
      assertFails(Kind.CONFIG, () -> InputRequired.fromJson(bad));
    }
  }

  @ParameterizedTest
  @CsvSource({"http, modern", "stdio, modern", "http, legacy", "stdio, legacy"})
  void progressIsInOrderAndBeforeTheResult(String transport, String kind) {
    List<Double> expected = IntStream.rangeClosed(1, 300).asDoubleStream().boxed().toList();
    try (var reporter = Fixture.on(transport, kind);
        var caller = reporter.client()) {
      List<Double> seen = new ArrayList<>();
      var options = new CallOptions().onProgress(step -> seen.add(step.progress()));
      caller.callTool("progress", Map.of("steps", 300), options);
      assertEquals(expected, seen);
      seen.clear();
      assertEquals(
          expected,
          caller
              .callToolAsync("progress", Map.of("steps", 300), options)
              .thenApply(result -> List.copyOf(seen))
              .join());
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"http", "stdio"})
  void listenGivesChangesAndSaysWhenSomeWereMissed(String transport) {
    try (var changing = Fixture.on(transport, "modern");
        var listener = changing.client()) {
      Subscription changes =
          listener.listen(new Filter().withTools().withResource("fixture://text"));
      assertTrue(changes.acknowledged().toolsListChanged());
      assertFalse(changes.acknowledged().promptsListChanged());
      listener.callTool("notify", Map.of());
      assertEquals("notifications/tools/list_changed", changes.iterator().next().method());
      assertEquals("fixture://text", changes.nextAsync().join().params().get("uri"));
      listener.callTool("break_streams", Map.of());
      assertTrue(changes.next().missed());

      var waiting = changes.nextAsync();
      changes.close();
      assertNull(waiting.join());
      assertFalse(changes.iterator().hasNext());
      await(listener, Map.of("listeners", 0));
    }
    try (var old = Fixture.on(transport, "legacy");
        var listener = old.client()) {
      assertFails(Kind.UNSUPPORTED, listener.listenAsync(new Filter().withPrompts()));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"http", "stdio"})
  void aWaitThatIsGivenUpLosesNoEvent(String transport) {
    try (var changing = Fixture.on(transport, "modern");
        var listener = changing.client();
        var changes = listener.listen(new Filter().withTools().withPrompts())) {
      var late = changes.nextAsync().orTimeout(1, TimeUnit.MILLISECONDS);
      assertInstanceOf(
          TimeoutException.class, assertThrows(CompletionException.class, late::join).getCause());
      Thread.currentThread().interrupt();
      assertFails(Kind.CANCELLED, changes::next);
      assertTrue(Thread.interrupted());

      for (int round = 0; round < 50; round++) {
        listener.callTool("notify", Map.of());
        var racing = changes.nextAsync();
        var first = racing.cancel(false) ? changes.next() : racing.join();
        assertEquals("notifications/tools/list_changed", first.method());
        assertEquals("notifications/prompts/list_changed", changes.nextAsync().join().method());
      }
    }
  }

  @Test
  void freshSkipsTheCache() {
    assertEquals("1", client.readResource("fixture://counter").contents().get(0).text());
    assertEquals("1", client.readResource("fixture://counter").contents().get(0).text());
    assertEquals(
        "2",
        client
            .readResource("fixture://counter", new CallOptions().fresh())
            .contents()
            .get(0)
            .text());
  }

  @Test
  void singlePagesAddUpToTheList() {
    ListToolsResult page = client.listTools(new CallOptions().page(null));
    List<Tool> tools = new ArrayList<>(page.tools());
    assertEquals(5, tools.size());
    while (page.nextCursor() != null) {
      page = client.listTools(new CallOptions().page(page.nextCursor()));
      tools.addAll(page.tools());
    }
    assertEquals(client.listTools().tools(), tools);
  }

  @Test
  void completeSuggestsValues() {
    var options = new CallOptions().completionContext(Map.of("greeting", "Hi"));
    assertEquals(
        List.of("Ada", "Alan"),
        client
            .complete(CompletionReference.prompt("greet"), "name", "A", options)
            .completion()
            .values());
    assertEquals(
        "Hi",
        server
            .sent("completion/complete")
            .get(0)
            .at("/message/params/context/arguments/greeting")
            .asText());
    assertEquals(
        List.of("1", "10"),
        client
            .completeAsync(CompletionReference.resource("fixture://notes/{id}"), "id", "1")
            .join()
            .completion()
            .values());
  }

  @Test
  void aRawRequestReachesAnExtensionAndNothingRemoved() {
    assertEquals(
        1,
        ((Map<?, ?>) client.request("fixture/echo", Map.of("n", 1)).toMap().get("params"))
            .get("n"));
    assertFails(Kind.UNSUPPORTED, client.requestAsync("logging/setLevel", null));
  }

  @Test
  void headersMetaAndTraceContextReachTheServer() {
    String parent = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";
    client.setHeaders(Map.of("X-Client", "a"));
    client.setClientInfo("host", "1.2");
    var options =
        new CallOptions()
            .headers(Map.of("X-Call", "b"))
            .meta(Map.of("example.com/n", 1))
            .traceContext(Map.of("traceparent", parent));
    JsonNode seen = json(client.callTool("inspect", Map.of(), options));
    assertEquals("ab", seen.at("/headers/x-client").asText() + seen.at("/headers/x-call").asText());
    assertEquals(1, seen.get("meta").get("example.com/n").asInt());
    assertEquals(parent, seen.at("/meta/traceparent").asText());
    assertEquals(
        "host", seen.get("meta").get("io.modelcontextprotocol/clientInfo").get("name").asText());
  }

  @Test
  void outputIsValidatedOnRequest() {
    assertNotNull(client.callTool("wrong_output", Map.of()).structuredContent());
    try (var strict = server.client()) {
      strict.setValidateOutput(true);
      assertFails(Kind.PROTOCOL, () -> strict.callTool("wrong_output", Map.of()));
    }
  }

  @Test
  void theCoreKnowsEveryOption(@TempDir Path folder) throws Exception {
    try (var local = Fixture.stdio("modern");
        var tuned = local.client()) {
      Map<Class<?>, Object> samples =
          Map.of(
              boolean.class,
              true,
              int.class,
              9,
              long.class,
              1L << 20,
              Duration.class,
              Duration.ofMinutes(2),
              Map.class,
              Map.of(),
              Path.class,
              folder);
      for (var setter : McpClientAdapter.class.getMethods()) {
        if (setter.getName().startsWith("set")
            && samples.containsKey(setter.getParameterTypes()[0])) {
          setter.invoke(tuned, samples.get(setter.getParameterTypes()[0]));
        }
      }
      tuned.setProxy("");
      tuned.setEnv(Map.of("GREETING", "😀"));
      tuned.setAllowedTools(List.of("inspect", "echo"));
      tuned.setDeniedTools(List.of("echo"));
      assertEquals(List.of("inspect"), tuned.listTools().tools().stream().map(Tool::name).toList());
      JsonNode seen = json(tuned.callTool("inspect", Map.of()));
      assertEquals("😀", seen.at("/env/GREETING").asText());
      assertEquals(folder.toRealPath().toString(), seen.get("cwd").asText());
      assertFails(Kind.CONFIG, () -> tuned.setTimeout(Duration.ZERO));
    }
    client.setProtocolVersion("newest");
    assertFails(Kind.CONFIG, client::start);
    assertFails(Kind.CONFIG, () -> new McpClientAdapter(List.of()));
  }
}
