package dev.mcpdual.test;

import static dev.mcpdual.test.Support.assertFails;
import static dev.mcpdual.test.Support.echo;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.mcpdual.McpClientAdapter;
import dev.mcpdual.McpException.Kind;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class SessionTest {
  @AutoClose private final Fixture server = Fixture.http("session");

  private McpClientAdapter owner() {
    var client = server.client();
    client.setLegacySessions(true);
    client.start();
    return client;
  }

  private List<String> sessionsIn(String name) {
    return server.sent(name).stream()
        .map(line -> line.at("/headers/mcp-session-id").asText())
        .toList();
  }

  @Test
  void isKeptSentAndDeleted() {
    String id;
    try (var client = owner()) {
      id = client.getLegacySessionId();
      echo(client, "hi");
    }
    assertEquals(List.of(id), sessionsIn("tools/call"));
    assertEquals(List.of(id), sessionsIn("DELETE"));
  }

  @Test
  void isRenewedWhenItExpires() {
    try (var client = owner()) {
      String first = client.getLegacySessionId();
      client.callTool("expire_sessions", Map.of());
      assertEquals("hi", echo(client, "hi"));
      assertNotEquals(first, client.getLegacySessionId());
    }
  }

  @Test
  void aCallersIdIsNeverDeletedOrReplaced() {
    try (var owner = owner()) {
      String id = owner.getLegacySessionId();
      try (var guest = server.client()) {
        guest.setLegacySessionId(id);
        assertEquals(id, guest.getLegacySessionId());
        guest.callTool("expire_sessions", Map.of());
        assertNull(guest.getProtocolVersion());
        var error = assertFails(Kind.LEGACY_SESSION_EXPIRED, () -> echo(guest, "hi"));
        assertFalse((error.toJson() + guest).contains(id));
      }
      assertEquals(Set.of(id), Set.copyOf(sessionsIn("tools/call")));
      assertEquals(1, server.sent("initialize").size());
      assertEquals(List.of(), server.sent("DELETE"));
    }
  }

  @Test
  void isNeverSentUntilItIsTurnedOn() {
    try (var client = server.client()) {
      assertFails(Kind.LEGACY_SESSION_REQUIRED, client::start);
      assertNull(client.getLegacySessionId());
      assertEquals(Set.of(""), Set.copyOf(sessionsIn("POST")));

      client.setLegacySessions(true);
      client.start();
      assertEquals("hi", echo(client, "hi"));
    }
  }

  @Test
  void isIgnoredOnAModernServer() {
    try (var modern = Fixture.http("modern");
        var client = modern.client()) {
      client.setLegacySessionId("ours");
      echo(client, "hi");
      assertTrue(
          modern.sent("POST").stream()
              .noneMatch(line -> line.get("headers").has("mcp-session-id")));
    }
  }
}
