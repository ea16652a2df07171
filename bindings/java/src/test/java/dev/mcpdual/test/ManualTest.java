package dev.mcpdual.test;

import static dev.mcpdual.test.Support.await;
import static dev.mcpdual.test.Support.get;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/** Runs each sample of docs/java.md against a fixture. */
class ManualTest {
  private static final String EXAMPLE_URL = "https://example.com/mcp";

  private static final String FRAME =
      """
      import dev.mcpdual.*;
      import java.net.*;
      import java.nio.file.*;
      import java.time.*;
      import java.util.*;
      import java.util.concurrent.*;
      public class Hello {
        public static void main(String[] args) throws Exception { %s }
      }
      """;

  @TestFactory
  Stream<DynamicTest> everySampleRuns(@TempDir Path folder) throws IOException {
    var samples =
        Pattern.compile("```java\n(.*?)```", Pattern.DOTALL)
            .matcher(Files.readString(Path.of("docs/java.md")))
            .results()
            .map(match -> match.group(1))
            .toList();
    assertFalse(samples.isEmpty());
    return samples.stream()
        .map(
            sample ->
                DynamicTest.dynamicTest(
                    sample.lines().findFirst().orElseThrow(),
                    () -> run(sample, Files.createTempDirectory(folder, "sample"))));
  }

  private static void run(String sample, Path folder) throws Exception {
    String kind = sample.contains("LegacySession") ? "session" : "modern";
    try (var server =
            sample.contains("setAuth")
                ? Fixture.http(kind, "--auth")
                : Fixture.http(kind, "--page-size", "9");
        var other = server.client()) {
      Files.writeString(
          folder.resolve("mcp.json"),
          Support.JSON.writeValueAsString(
              Map.of("mcpServers", Map.of("docs", Map.of("url", server.url)))));
      Path source =
          Files.writeString(
              folder.resolve("Hello.java"),
              program(sample).replace(EXAMPLE_URL, server.url.toString()));
      String jars = String.join(File.pathSeparator, Support.JARS);
      assertEquals(
          0,
          ToolProvider.getSystemJavaCompiler()
              .run(null, null, null, "-cp", jars, source.toString()));

      Process process =
          Support.java(List.of(jars, "."), List.of("Hello")).directory(folder.toFile()).start();
      try {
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
        assertFalse(output.isEmpty() || output.contains("WARNING"), output);
      } finally {
        process.destroy();
      }
    }
  }

  private static String program(String sample) {
    if (sample.contains("class Hello")) {
      return sample;
    }
    String withClient =
        "try (var client = new McpClientAdapter(URI.create(\""
            + EXAMPLE_URL
            + "\"))) {\n"
            + sample
            + "}";
    return FRAME.formatted(sample.contains("new Mcp") ? sample : withClient);
  }

  private static String followLogin(String line) {
    if (line.startsWith("Log in at ")) {
      get(
          get(line.substring("Log in at ".length()))
              .headers()
              .firstValue("Location")
              .orElseThrow());
    }
    return line;
  }
}
