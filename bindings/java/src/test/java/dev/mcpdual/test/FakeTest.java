package dev.mcpdual.test;

import static dev.mcpdual.test.Support.assertFails;
import static dev.mcpdual.test.Support.echo;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.mcpdual.CallOptions;
import dev.mcpdual.CallToolResult;
import dev.mcpdual.Content;
import dev.mcpdual.Filter;
import dev.mcpdual.ListToolsResult;
import dev.mcpdual.McpClientAdapter;
import dev.mcpdual.McpClientOperations;
import dev.mcpdual.McpException;
import dev.mcpdual.McpException.Kind;
import dev.mcpdual.McpGroup;
import dev.mcpdual.McpGroupOperations;
import dev.mcpdual.McpOperations;
import dev.mcpdual.Notification;
import dev.mcpdual.Subscription;
import dev.mcpdual.TextContent;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a host's own tests do in place of a server. */
class FakeTest {
  @Test
  void oneOverrideAnswersEveryFormOfItsOperation() {
    var fake =
        new McpOperations() {
          @Override
          public CallToolResult callTool(String name, Object arguments, CallOptions options) {
            return CallToolResult.ofText(name + " \"" + arguments + "\"");
          }
        };
    assertEquals("echo \"{text=hi}\"", echo(fake, "hi"));
    assertEquals("a \"{}\"", fake.callTool("a", Map.of(), new CallOptions()).text());
    assertEquals("b \"{}\"", fake.callToolAsync("b", Map.of()).join().text());
    assertTrue(assertFails(Kind.UNSUPPORTED, fake::listTools).getMessage().contains("listTools"));
    assertFails(Kind.UNSUPPORTED, fake.listToolsAsync());
  }

  @Test
  void builtValuesEqualRealOnes() {
    try (var server = Fixture.stdio("modern");
        var client = server.client()) {
      ListToolsResult tools = client.listTools();
      assertEquals(tools, ListToolsResult.fromJson(tools.toJson()));
      CallToolResult result = client.callTool("echo", Map.of("text", "hi"));
      assertEquals(result.content(), CallToolResult.ofText("hi").content());
      assertEquals(result.resultType(), CallToolResult.ofText("hi").resultType());
      assertInstanceOf(TextContent.class, Content.fromJson(result.content().get(0).toJson()));

      var crash = assertFails(Kind.CONNECTION, () -> client.callTool("crash", Map.of("code", 3)));
      assertEquals(3, McpException.fromJson(crash.toJson()).exitStatus());
    }
    var made = new McpException(Kind.TIMEOUT, "too slow", null);
    assertEquals(Kind.TIMEOUT, made.kind());
    assertFalse(made.outcomeUnknown());
  }

  @Test
  void textThatIsNoObjectIsRefusedAtOnce() {
    for (String text : List.of("", "[]", "{", "{} {}", "null", "{\"kind\":\"auth\",")) {
      assertFails(Kind.CONFIG, () -> CallToolResult.fromJson(text));
      assertFails(Kind.CONFIG, () -> McpException.fromJson(text));
    }
    assertFails(Kind.CONFIG, () -> McpException.fromJson("{\"kind\":\"odd\"}"));
  }

  @Test
  void aFakeSubscriptionGivesItsEventsAndEnds() {
    var event = Notification.fromJson("{\"method\":\"notifications/tools/list_changed\"}");
    var fake =
        new McpClientOperations() {
          @Override
          public Subscription listen(Filter filter, CallOptions options) {
            return Subscription.of(filter, List.of(event, event));
          }
        };
    try (var changes = fake.listen(new Filter().withTools())) {
      assertTrue(changes.acknowledged().toolsListChanged());
      assertEquals(event, changes.nextAsync().join());
      assertEquals(List.of(event), changes.stream().toList());
      assertNull(changes.next());
    }
  }

  @Test
  void aFakeNeedsNoNativeLibrary(@TempDir Path folder) throws Exception {
    String program =
        """
        import dev.mcpdual.*;
        public class Fake implements McpOperations {
          public ListToolsResult listTools(CallOptions options) {
            return ListToolsResult.fromJson("{\\"tools\\": [{\\"name\\": \\"only\\"}]}");
          }
          public static void main(String[] args) {
            System.out.println(new Fake().listToolsAsync().join().tools().get(0).name());
          }
        }
        """;
    Path source = Files.writeString(folder.resolve("Fake.java"), program);
    var arguments = List.of("-Dmcpdual.library=" + folder.resolve("absent"), source.toString());
    assertEquals("only", Support.output(Support.java(Support.USERS_JARS, arguments)));
  }

  /** A default that was left in place would refuse the call, or block an asynchronous caller. */
  @Test
  void theRealClassesOverrideTheFullFormOfEveryOperation() throws Exception {
    Map<Class<?>, Class<?>> real =
        Map.of(
            McpClientOperations.class,
            McpClientAdapter.class,
            McpGroupOperations.class,
            McpGroup.class);
    for (var pair : real.entrySet()) {
      for (Method method : pair.getKey().getMethods()) {
        assertTrue(
            Stream.of(pair.getValue().getMethods())
                .anyMatch(own -> own.getName().equals(method.getName()) && !own.isDefault()),
            method::toString);
      }
    }
  }
}
