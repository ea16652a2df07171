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
 * Runs each Java sample of the README and the manual, with only a user's jars. Every server that a
 * sample names is replaced by a fixture, and {@code mcp.json} has one called {@code docs}.
 */
class ManualTest {
  private static final Path FIRST_PROGRAM = Path.of("examples/java/Hello.java");
  private static final Pattern SAMPLE = Pattern.compile("```java\n(.*?)```", Pattern.DOTALL);
  private static final Pattern CLASS = Pattern.compile("public class (\\w+)");
  private static final Pattern TARGET =
      Pattern.compile("(?<=new McpClientAdapter\\()(URI\\.create|List\\.of)\\([^)]*\\)");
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
      assertEquals("hi", run(Files.readString(FIRST_PROGRAM), server));
    }
  }

  @Test
  void theManualShowsTheFirstProgram() throws IOException {
    assertTrue(Files.readString(Path.of("docs/java.md")).contains(Files.readString(FIRST_PROGRAM)));
  }

  private void check(String sample) throws Exception {
    String kind = sample.contains("LegacySession") ? "session" : "modern";
    try (var server =
        sample.contains("setAuth")
            ? Fixture.http(kind, "--auth")
            : Fixture.http(kind, "--page-size", "9")) {
      String output = run(sample, server);
      assertFalse(output.contains("WARNING"), output);
      assertFalse(server.events("message").isEmpty(), "the sample reaches its server");
    }
  }

  private String run(String sample, Fixture server) throws Exception {
    Path home = Files.createTempDirectory(folder, "sample");
    Support.JSON.writeValue(
        home.resolve("mcp.json").toFile(), Map.of("mcpServers", Map.of("docs", server.entry())));
    String program =
        TARGET.matcher(program(sample)).replaceAll(Matcher.quoteReplacement(target(server)));
    String name = CLASS.matcher(program).results().findFirst().orElseThrow().group(1);
    Path source = Files.writeString(home.resolve(name + ".java"), program);
    String jars = String.join(File.pathSeparator, Support.USERS_JARS);
    assertEquals(
        0,
        ToolProvider.getSystemJavaCompiler().run(null, null, null, "-cp", jars, source.toString()));

    Process process =
        Support.java(List.of(jars, "."), List.of(name)).directory(home.toFile()).start();
    try (var other = server.client()) {
      if (sample.contains("listen(")) {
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
    String withClient = "try (var client = new McpClientAdapter(URI.create())) {\n" + sample + "}";
    return FRAME.formatted(sample.contains("new Mcp") ? sample : withClient);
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
