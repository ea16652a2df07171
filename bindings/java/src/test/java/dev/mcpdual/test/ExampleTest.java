package dev.mcpdual.test;

import static dev.mcpdual.test.Support.get;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ExampleTest {
  private static List<String> example(String name, List<String> arguments) {
    return Stream.concat(Stream.of("examples/java/" + name + ".java"), arguments.stream()).toList();
  }

  @ParameterizedTest
  @CsvSource({"http, modern", "stdio, legacy"})
  void listAndCall(String transport, String era) throws Exception {
    try (var server = Fixture.on(transport, era)) {
      String output =
          Support.output(Support.java(Support.JARS, example("ListAndCall", server.target())));
      assertTrue(
          output.startsWith(era) && output.contains("\necho\n") && output.endsWith("\nhi"), output);
    }
  }

  @Tag("jdk22")
  @Test
  void panama() throws Exception {
    try (var server = Fixture.http("legacy")) {
      var arguments = List.of(System.getenv("MCPDUAL_C_LIBRARY"), server.url.toString());
      assertEquals(
          "legacy hi", Support.output(Support.java(List.of(), example("Panama", arguments))));
    }
  }

  @Test
  void restletRelaysToolsAndACallersSession() throws Exception {
    try (var server = Fixture.http("session");
        var owner = server.client()) {
      owner.setLegacySessions(true);
      owner.start();
      String session = owner.getLegacySessionId();
      Process gateway =
          Support.java(Support.JARS, example("RestletGateway", List.of(server.url.toString(), "0")))
              .start();
      try {
        String tools =
            gateway
                .inputReader()
                .lines()
                .filter(line -> line.startsWith("http://"))
                .findFirst()
                .orElseThrow();
        assertEquals("echo", Support.JSON.readTree(get(tools).body()).at("/tools/0/name").asText());
        assertTrue(post(tools + "/echo", "{\"text\": \"😀\"}", null).body().contains("😀"));
        assertEquals(400, post(tools + "/nothing", "{}", null).statusCode());
        assertEquals(400, post(tools + "/echo", "[", null).statusCode());

        JsonNode seen = Support.JSON.readTree(post(tools + "/inspect", "{}", session).body());
        assertEquals(session, seen.at("/structuredContent/headers/mcp-session-id").asText());
        assertEquals(404, post(tools + "/inspect", "{}", "unknown").statusCode());
        assertEquals(List.of(), server.sent("DELETE"));
      } finally {
        gateway.destroy();
        gateway.waitFor();
      }
      assertEquals(1, server.sent("DELETE").size(), "the gateway's own session ends with its JVM");
    }
  }

  private static HttpResponse<String> post(String url, String body, String session)
      throws Exception {
    var request =
        HttpRequest.newBuilder(URI.create(url))
            .header("Content-Type", "application/json")
            .POST(HttpRequest.BodyPublishers.ofString(body));
    if (session != null) {
      request.header("Mcp-Session-Id", session);
    }
    return Support.HTTP.send(request.build(), HttpResponse.BodyHandlers.ofString());
  }
}
