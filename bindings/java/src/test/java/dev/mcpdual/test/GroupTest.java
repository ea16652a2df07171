package dev.mcpdual.test;

import static dev.mcpdual.test.Support.assertFails;
import static dev.mcpdual.test.Support.echo;
import static dev.mcpdual.test.Support.eventually;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.mcpdual.Auth;
import dev.mcpdual.CallOptions;
import dev.mcpdual.CompletionReference;
import dev.mcpdual.ElicitResult;
import dev.mcpdual.GroupStatus;
import dev.mcpdual.McpClientAdapter;
import dev.mcpdual.McpConfig;
import dev.mcpdual.McpException.Kind;
import dev.mcpdual.McpGroup;
import dev.mcpdual.ServerStatus;
import dev.mcpdual.Tool;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class GroupTest {
  private static final Duration PATIENT = Duration.ofMinutes(2);

  @AutoClose private final Fixture local = Fixture.stdio("modern");
  @TempDir Path folder;

  private static String config(Map<String, ?> servers) throws Exception {
    return Support.JSON.writeValueAsString(Map.of("mcpServers", new TreeMap<>(servers)));
  }

  private static McpGroup group(Map<String, ?> servers) throws Exception {
    var group = new McpGroup(McpConfig.text(config(servers)));
    group.setWait(PATIENT);
    return group;
  }

  private McpConfig withInputs() throws Exception {
    var entry = new TreeMap<>(local.entry());
    entry.put("env", Map.of("WORDS", "${input:given} ${input:asked} ${workspaceFolder}"));
    var declared = Map.of("id", "asked", "description", "A word", "password", true);
    String text =
        Support.JSON.writeValueAsString(
            Map.of("servers", Map.of("local", entry), "inputs", List.of(declared)));
    return McpConfig.text(text).workspaceFolder(folder);
  }

  @Test
  void threeServersWorkBesideAHangingAndAMissingOne() throws Exception {
    try (var legacy = Fixture.http("legacy");
        var session = Fixture.http("session");
        var hanging =
            Fixture.stdio("modern", "--script", "[{\"on\": \"*\", \"do\": [\"silence\"]}]")) {
      var servers =
          Map.of(
              "modern",
              local.entry(),
              "legacy",
              legacy.entry(),
              "session",
              session.entry(),
              "hanging",
              hanging.entry(),
              "missing",
              Map.of("command", "mcpdual-no-such-server"));
      try (var group =
          new McpGroup(Files.writeString(folder.resolve("mcp.json"), config(servers)))) {
        group.setWait(Duration.ofMillis(500));
        group.start();
        GroupStatus status = group.statusAsync().join();
        while (status.connecting() > 1) {
          status = group.statusAfter(status);
        }
        assertEquals(
            List.of(
                "hanging stdio connecting null",
                "legacy http ready legacy",
                "missing stdio failed null",
                "modern stdio ready modern",
                "session http ready legacy"),
            status.servers().stream()
                .map(one -> String.join(" ", one.name(), one.transport(), one.state(), one.era()))
                .toList());
        var missing = status.servers().get(2).error();
        assertEquals(Kind.CONNECTION, missing.kind());
        assertTrue(missing.getMessage().contains("mcpdual-no-such-server"));

        var listed = group.listTools();
        assertEquals(List.of("hanging", "missing"), List.copyOf(listed.leftOut().keySet()));
        assertNull(listed.leftOut().get("hanging"));
        assertTrue(listed.leftOut().get("missing").contains("mcpdual-no-such-server"));
        assertEquals(Map.of(), group.client("modern").listTools().leftOut());

        List<Tool> tools = listed.tools();
        for (String name : List.of("legacy", "modern", "session")) {
          assertTrue(
              tools.stream()
                  .anyMatch(
                      tool ->
                          tool.name().equals(name + "__echo")
                              && name.equals(tool.meta().get("mcpdual/server"))));
          assertEquals(
              name, group.callToolAsync(name + "__echo", Map.of("text", name)).join().text());
        }
        ServerStatus modern = status.servers().get(3);
        assertEquals("2026-07-28", modern.protocolVersion());
        assertEquals(tools.size(), 3 * modern.tools());
        assertNull(modern.error());
      }
      assertFalse(local.isRunning() || hanging.isRunning());
      assertEquals(1, session.sent("DELETE").size());
    }
  }

  @Test
  void sessionsCanBeTurnedOffForAGroup() throws Exception {
    try (var session = Fixture.http("session");
        var group = group(Map.of("session", session.entry()))) {
      group.setLegacySessions(false);
      GroupStatus status = group.status();
      while (status.connecting() > 0) {
        status = group.statusAfterAsync(status).join();
      }
      assertEquals(Kind.LEGACY_SESSION_REQUIRED, status.servers().get(0).error().kind());
    }
  }

  @Test
  void everyOperationIsRoutedWithItsCallbacks() throws Exception {
    try (var group = group(Map.of("local", local.entry()))) {
      group.setElicitationHandler(question -> ElicitResult.accept(Map.of("name", "Ada")));
      assertTrue(group.callTool("local__ask", Map.of()).toJson().contains("Ada"));
      List<Double> steps = new ArrayList<>();
      group.callTool(
          "local__progress",
          Map.of("steps", 2),
          new CallOptions().onProgress(step -> steps.add(step.progress())));
      assertEquals(List.of(1.0, 2.0), steps);
      assertTrue(
          group.getPrompt("local__greet", Map.of("name", "Ada")).toJson().contains("Hello, Ada!"));
      assertEquals("Note 7", group.readResource("fixture://notes/7").contents().get(0).text());
      assertEquals(
          List.of("Grace"),
          group
              .complete(CompletionReference.prompt("local__greet"), "name", "G")
              .completion()
              .values());
      assertFails(Kind.CONFIG, () -> echo(group, "no prefix"));
    }
  }

  @Test
  void aMemberSharesTheGroupsServerAndClosesWithIt() throws Exception {
    McpClientAdapter member;
    try (var group = group(Map.of("local", local.entry()))) {
      group.setElicitationHandler(question -> ElicitResult.decline());
      assertEquals(List.of("local"), group.serverNames());
      assertFails(Kind.CONFIG, () -> group.client("other"));
      member = group.client("local");
      assertFails(Kind.CONFIG, () -> member.setTimeout(PATIENT));
      assertTrue(member.callTool("ask", Map.of()).toJson().contains("decline"));
      group.start();
      assertEquals(1, local.events("start").size());
      assertEquals("modern", member.probe().era());
    }
    assertFails(Kind.CLOSED, () -> echo(member, "hi"));
  }

  @Test
  void aMemberLogsInAndJoinsTheCatalogue() throws Exception {
    try (var guarded = Fixture.http("modern", "--auth");
        var group = group(Map.of("guarded", guarded.entry()))) {
      group.setAuth(Auth.oauth().redirectUri("http://127.0.0.1/callback"));
      group.start();
      assertEquals(Kind.AUTH, group.status().servers().get(0).error().kind());
      var member = group.client("guarded");
      member.finishLogin(Support.redirectOf(member.beginLogin().url()));
      assertEquals("guarded__echo", group.listTools().tools().get(0).name());
    }
  }

  @Test
  void inputsAreGivenOrAskedFor() throws Exception {
    try (var group = new McpGroup(withInputs().inputs(Map.of("given", "one")))) {
      group.setInputHandler(
          input -> input.id() + "/" + input.description() + "/" + input.password());
      JsonNode seen = group.callTool("local__inspect", Map.of()).structuredContent(JsonNode.class);
      assertEquals("one asked/A word/true " + folder, seen.at("/env/WORDS").asText());
      assertEquals("McpGroup[a group of [local]]", group.toString());
    }
  }

  @Test
  void aClientTakesOneServerFromAConfig() throws Exception {
    try (var client =
            new McpClientAdapter(withInputs().inputs(Map.of("given", "1", "asked", "2")), "local");
        var lacking = new McpClientAdapter(withInputs(), "local")) {
      assertEquals("hi", echo(client, "hi"));
      assertTrue(assertFails(Kind.CONFIG, lacking::start).getMessage().contains("input:given"));
    }
  }

  @Test
  void aBadFileNamesItsFault() {
    try (var absent = new McpGroup(folder.resolve("absent.json"));
        var broken = new McpGroup(McpConfig.text("{\n\"mcpServers\": ]"))) {
      assertTrue(assertFails(Kind.CONFIG, absent::start).getMessage().contains("absent.json"));
      assertTrue(assertFails(Kind.CONFIG, broken.startAsync()).getMessage().contains("line 2"));
    }
  }

  @Test
  void aForgottenGroupLeavesNoProcess() throws Exception {
    assertEquals(
        "hi",
        group(Map.of("local", local.entry())).callTool("local__echo", Map.of("text", "hi")).text());
    eventually(
        () -> {
          System.gc();
          return !local.isRunning();
        });
  }

  @Test
  void aTokenCallbackThatThrowsFailsOnlyItsServer() throws Exception {
    try (var secure = Fixture.http("modern", "--auth");
        var group = group(Map.of("local", local.entry(), "secure", secure.entry()))) {
      group.setAuth(
          Auth.tokenCallback(
              request -> {
                throw new IllegalStateException("the vault is locked");
              }));
      group.start();
      assertEquals("hi", group.callTool("local__echo", Map.of("text", "hi")).text());
      var error = group.status().servers().get(1).error();
      assertEquals(Kind.AUTH, error.kind());
      assertTrue(error.getMessage().contains("the vault is locked"), error::getMessage);
    }
  }
}
