package dev.mcpdual.test;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.mcpdual.McpException;
import dev.mcpdual.McpException.Kind;
import dev.mcpdual.McpOperations;
import java.io.File;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.function.Executable;

/** What the tests share. The runner's timeout bounds every wait. */
final class Support {
  /** Whether to run the full counts, and the default limits. */
  static final boolean SOAK = Boolean.getBoolean("soak");

  static final ObjectMapper JSON = new ObjectMapper();
  static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  /** The binding's jar and the jars beside it, without the tests. */
  static final List<String> JARS =
      Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
          .filter(entry -> entry.endsWith(".jar"))
          .toList();

  /** What {@code make dist} gives a user. */
  static final List<String> USERS_JARS =
      JARS.stream().filter(jar -> jar.matches(".*/(mcpdual-|runtime/)[^/]*")).toList();

  private Support() {}

  static String echo(McpOperations client, String text) {
    return client.callTool("echo", Map.of("text", text)).text();
  }

  /** Waits until the server's counts reach these. */
  static void await(McpOperations client, Map<String, ?> counts) {
    assertFalse(client.callTool("stats", Map.of("until", counts)).isError());
  }

  static McpException assertFails(Kind kind, Executable work) {
    McpException error = assertThrows(McpException.class, work);
    assertEquals(kind, error.kind(), error.getMessage());
    return error;
  }

  static McpException assertFails(Kind kind, CompletableFuture<?> future) {
    return assertFails(
        kind,
        () -> {
          throw assertThrows(CompletionException.class, future::join).getCause();
        });
  }

  /** For what has no event to wait on, such as garbage collection. */
  static void eventually(Callable<Boolean> condition) throws Exception {
    while (!condition.call()) {
      Thread.sleep(50);
    }
  }

  static HttpResponse<String> get(String url) {
    return HTTP.sendAsync(
            HttpRequest.newBuilder(URI.create(url)).build(), HttpResponse.BodyHandlers.ofString())
        .join();
  }

  /** Plays the browser at a login's page, and gives the URL that it is sent on to. */
  static String redirectOf(String page) {
    return get(page).headers().firstValue("Location").orElseThrow();
  }

  /** Another JVM of this version, with these jars. */
  static ProcessBuilder java(List<String> classPath, List<String> arguments) {
    List<String> command =
        new ArrayList<>(
            List.of(
                System.getProperty("java.home") + "/bin/java",
                "-Xcheck:jni",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "--enable-native-access=ALL-UNNAMED",
                "-cp",
                String.join(File.pathSeparator, classPath)));
    command.addAll(arguments);
    return new ProcessBuilder(command).redirectErrorStream(true);
  }

  /** The output of a program that must succeed. */
  static String output(ProcessBuilder program) throws Exception {
    Process process = program.start();
    try {
      String output = process.inputReader().lines().collect(Collectors.joining("\n"));
      assertEquals(0, process.waitFor(), output);
      assertFalse(output.contains("WARNING"), output);
      return output;
    } finally {
      process.destroy();
    }
  }
}
