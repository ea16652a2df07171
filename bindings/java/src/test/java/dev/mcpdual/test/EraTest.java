package dev.mcpdual.test;

import static dev.mcpdual.test.Support.assertFails;
import static dev.mcpdual.test.Support.echo;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.mcpdual.ListToolsResult;
import dev.mcpdual.McpClientAdapter;
import dev.mcpdual.McpException.Kind;
import dev.mcpdual.ProbeReport;
import dev.mcpdual.TextContent;
import dev.mcpdual.Tool;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class EraTest {
  @ParameterizedTest
  @CsvSource({
    "http, modern, modern, 2026-07-28",
    "http, dual, modern, 2026-07-28",
    "http, legacy, legacy, 2025-11-25",
    "http, session, legacy, 2025-11-25",
    "stdio, modern, modern, 2026-07-28",
    "stdio, dual, modern, 2026-07-28",
    "stdio, legacy, legacy, 2025-11-25"
  })
  void everyKindOfServerGivesModernResults(
      String transport, String kind, String era, String version) {
    try (var server = Fixture.on(transport, kind, "--page-size", "3");
        var client = server.client()) {
      client.setLegacySessions(true);
      assertEquals("auto", client.getProtocolVersion());
      assertNull(client.getEra());
      client.start();
      assertEquals(List.of(era, version), List.of(client.getEra(), client.getProtocolVersion()));

      assertTrue(client.discover().supportedVersions().contains(version));
      assertNotNull(client.discoverAsync().join().capabilities().tools());
      assertFalse(client.discover().serverInfo().name().isEmpty());
      ListToolsResult tools = client.listTools();
      assertEquals(era.equals("modern") ? "public" : "private", tools.cacheScope());
      assertTrue(
          tools.tools().stream().map(Tool::name).toList().containsAll(List.of("echo", "crash")));
      assertEquals(tools, client.listToolsAsync().join());
      assertEquals("hi", echo(client, "hi"));
      assertEquals(
          "complete", client.callToolAsync("echo", Map.of("text", "hi")).join().resultType());
      assertTrue(
          client.listResources().resources().stream()
              .anyMatch(resource -> resource.uri().equals("fixture://text")));
      assertEquals(
          "fixture://notes/{id}",
          client.listResourceTemplates().resourceTemplates().get(0).uriTemplate());
      assertEquals("Note 7", client.readResource("fixture://notes/7").contents().get(0).text());
      assertEquals(
          -32602, assertFails(Kind.PROTOCOL, client.readResourceAsync("fixture://none")).code());
      var greet =
          client.listPrompts().prompts().stream().filter(prompt -> prompt.name().equals("greet"));
      assertTrue(greet.findAny().orElseThrow().arguments().get(0).required());
      var message = client.getPrompt("greet", Map.of("name", "Ada")).messages().get(0);
      assertEquals("Hello, Ada!", ((TextContent) message.content()).text());
    }
  }

  @Test
  void theEraIsCachedAndProbedAgainWhenItChanges() {
    try (var server = Fixture.http("modern");
        var first = server.client();
        var second = server.client()) {
      first.start();
      int probes = server.events("message").size();
      second.startAsync().join();
      assertEquals("modern", second.getEra());
      assertEquals(probes, server.events("message").size());

      second.callTool("become", Map.of("kind", "legacy"));
      assertEquals("again", echo(second, "again"));
      assertEquals("legacy", second.getEra());
      assertEquals(2, server.events("run").size());
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"http", "stdio"})
  void aRefusalThatListsOurVersionIsRetriedOnce(String transport) {
    String opening = transport.equals("http") ? "tools/list" : "server/discover";
    String script =
        """
        [{"on": "%s", "nth": 1, "do": [{"error":
          {"code": -32022, "message": "No", "data": {"supported": ["2026-07-28"]}}}]}]
        """
            .formatted(opening);
    try (var server = Fixture.on(transport, "modern", "--script", script);
        var client = server.client()) {
      client.start();
      assertEquals("modern", client.getEra());
      assertEquals(2, server.sent(opening).size());
      assertEquals(List.of(), server.sent("initialize"));
    }
  }

  @Test
  void aPinnedVersionIsNotProbed() {
    try (var server = Fixture.stdio("dual");
        var client = server.client()) {
      client.setProtocolVersion("2025-06-18");
      client.start();
      assertEquals("2025-06-18", client.getProtocolVersion());
      assertEquals(List.of(), server.sent("server/discover"));
    }
  }

  @Test
  void probeReportsVersionsAndLeavesTheClientUsable() {
    try (var server = Fixture.stdio("legacy", "--legacy-versions", "2025-03-26");
        var client = server.client()) {
      ProbeReport report = client.probe();
      assertEquals("legacy", report.era());
      assertEquals(List.of("2025-03-26"), report.supportedVersions());
      assertTrue(report.versions().stream().anyMatch(one -> one.evidence().equals("confirmed")));
      assertFalse(server.isRunning());
      assertEquals("hi", echo(client, "hi"));
    }
    try (var client = new McpClientAdapter(List.of("/no/such/server"))) {
      assertEquals(Kind.CONNECTION, client.probeAsync().join().error().kind());
    }
  }
}
