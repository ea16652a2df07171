package dev.mcpdual.test;

import static dev.mcpdual.test.Support.await;
import static dev.mcpdual.test.Support.get;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Runs each Java sample of the README and the manual, with only a user's jars. Fixtures stand in
 * for the servers and files that testing/manual/README.md lists.
 */
class ManualTest {
  private static final Path FIRST_PROGRAM = Path.of("examples/java/Hello.java");
  private static final Pattern SAMPLE = Pattern.compile("```java\n(.*?)```", Pattern.DOTALL);
  private static final Pattern CLASS = Pattern.compile("public class (\\w+)");
  private static final Pattern TARGET =
      Pattern.compile(
          "URI\\.create\\(\"https://([a-z]+\\.)?example\\.com/mcp\"\\)|List\\.of\\(\"npx\"[^)]*\\)");
  private static final List<String> CONFIG_FILES =
      List.of("mcp.json", ".mcp.json", ".vscode/mcp.json", ".cursor/mcp.json");
  private static final String LOGIN = "Log in at ";

  private static final String FRAME =
      """
      import dev.mcpdual.*;
      import java.net.*;
      import java.nio.file.*;
      import java.time.*;
      import java.util.*;
      import java.util.concurrent.*;
      public class Sample {
        public static void main(String[] args) throws Exception { %s }
      }
      """;

  @TempDir Path folder;

  @TestFactory
  List<DynamicTest> everySampleRuns() throws IOException {
    List<DynamicTest> tests = new ArrayList<>();
    try (var docs = Files.list(Path.of("docs"))) {
      for (Path page : Stream.concat(Stream.of(Path.of("README.md")), docs).toList()) {
        if (page.toString().endsWith(".md") && Files.exists(page)) {
          for (String sample :
              SAMPLE
                  .matcher(Files.readString(page))
                  .results()
                  .map(match -> match.group(1))
                  .toList()) {
            tests.add(
                DynamicTest.dynamicTest(
                    page + ": " + sample.lines().findFirst().orElseThrow(), () -> check(sample)));
          }
        }
      }
    }
    assertFalse(tests.isEmpty());
    return tests;
  }

  @ParameterizedTest
  @CsvSource({"http, legacy", "stdio, modern", "stdio, legacy"})
  void theFirstProgramReachesEveryOtherKindOfServer(String transport, String era) throws Exception {
    try (var server = Fixture.on(transport, era)) {
      assertEquals("hi", run(Files.readString(FIRST_PROGRAM), server, folder));
    }
  }

  @Test
  void theManualShowsTheFirstProgram() throws IOException {
    assertTrue(Files.readString(Path.of("docs/java.md")).contains(Files.readString(FIRST_PROGRAM)));
  }

  private void check(String sample) throws Exception {
    String program = program(sample);
    assertFalse(
        TARGET.matcher(program).replaceAll("").matches("(?s).*URI\\.create\\(\"http.*"),
        "it names a server that has no stand-in");
    Path home = Files.createTempDirectory(folder, "sample");
    try (var server = standIn(program);
        var files = Fixture.stdio("legacy");
        var tickets = Fixture.http("session")) {
      var servers =
          Map.of(
              "notes",
              server.entry(),
              "files",
              files.entry(),
              "tickets",
              tickets.entry(),
              "broken",
              Map.of("command", "mcpdual-no-such-server"));
      for (String name : CONFIG_FILES) {
        Files.createDirectories(home.resolve(name).getParent());
        Support.JSON.writeValue(home.resolve(name).toFile(), Map.of("mcpServers", servers));
      }
      String output = run(program, server, home);
      assertFalse(output.contains("WARNING"), output);
      assertTrue(
          Stream.of(server, files, tickets).anyMatch(one -> !one.events("message").isEmpty()),
          "it reaches a server");
    }
  }

  private static Fixture standIn(String program) {
    if (program.contains("//secure.")) {
      return Fixture.http("modern", "--auth");
    } else if (program.contains("//legacy.")) {
      return Fixture.http("session");
    }
    return program.contains("\"npx\"")
        ? Fixture.stdio("legacy")
        : Fixture.http("modern", "--page-size", "9");
  }

  private static String run(String original, Fixture server, Path home) throws Exception {
    String program = TARGET.matcher(original).replaceAll(Matcher.quoteReplacement(target(server)));
    String name = CLASS.matcher(program).results().findFirst().orElseThrow().group(1);
    Path source = Files.writeString(home.resolve(name + ".java"), program);
    String jars = String.join(File.pathSeparator, Support.USERS_JARS);
    assertEquals(
        0,
        ToolProvider.getSystemJavaCompiler().run(null, null, null, "-cp", jars, source.toString()));

    ProcessBuilder java = Support.java(List.of(jars, "."), List.of(name)).directory(home.toFile());
    java.environment().put("TOKEN", "fixture-token");
    Process process = java.start();
    try (var other = server.client()) {
      if (program.contains("listen(")) {
        await(other, Map.of("listeners", 1));
        other.callTool("notify", Map.of());
        other.callTool("break_streams", Map.of("graceful", true));
      }
      String output =
          process
              .inputReader()
              .lines()
              .map(ManualTest::followLogin)
              .collect(Collectors.joining("\n"));
      assertEquals(0, process.waitFor(), output);
      return output;
    } finally {
      process.destroy();
    }
  }

  private static String program(String sample) {
    if (CLASS.matcher(sample).find()) {
      return sample;
    }
    String withClient =
        "try (var client = new McpClientAdapter(URI.create(\"https://example.com/mcp\"))) {\n"
            + sample
            + "}";
    return FRAME.formatted(
        sample.matches("(?s).*new Mcp(ClientAdapter|Group).*") ? sample : withClient);
  }

  /** The constructor's argument, as source. */
  private static String target(Fixture server) {
    String literals = server.target().stream().collect(Collectors.joining("\", \"", "(\"", "\")"));
    return (server.url == null ? "java.util.List.of" : "java.net.URI.create") + literals;
  }

  private static String followLogin(String line) {
    if (line.startsWith(LOGIN)) {
      get(Support.redirectOf(line.substring(LOGIN.length())));
    }
    return line;
  }
}
