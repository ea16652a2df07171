package dev.mcpdual.test;

import static dev.mcpdual.test.Support.SOAK;
import static dev.mcpdual.test.Support.assertFails;
import static dev.mcpdual.test.Support.echo;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.mcpdual.CallOptions;
import dev.mcpdual.McpException.Kind;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Servers that send too much, too slowly or for ever. Only a soak waits for the default limits. */
@Tag("capped")
class LimitTest {
  private static final Map<String, String> HI = Map.of("text", "hi");
  private static final Duration BRIEF = Duration.ofMillis(SOAK ? 5000 : 300);

  @BeforeAll
  static void memoryIsCapped() throws Exception {
    String limits = Files.readString(Path.of("/proc/self/limits"));
    assertTrue(limits.matches("(?s).*Max data size +1073741824 .*"), limits);
  }

  private static Fixture hostile(String transport, String name) {
    return transport.equals("sse")
        ? Fixture.http("modern", "--sse", "--hostile", name)
        : Fixture.on(transport, "modern", "--hostile", name);
  }

  @ParameterizedTest
  @CsvSource({"stdio, endless", "http, endless", "sse, endless", "http, bomb", "sse, bomb"})
  void anEndlessMessageIsCutOff(String transport, String name) {
    try (var server = hostile(transport, name);
        var client = server.client()) {
      if (!SOAK) {
        client.setMaxMessageBytes(2 << 20);
      }
      assertFails(Kind.LIMIT, () -> echo(client, "hi"));
      assertFails(Kind.LIMIT, client.callToolAsync("echo", HI));
      assertFalse(client.callTool("add", Map.of("a", 1, "b", 2)).isError());
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"stdio", "http"})
  void anEndlessListIsCutOff(String transport) {
    try (var server = hostile(transport, "list");
        var client = server.client()) {
      if (!SOAK) {
        client.setMaxPages(50);
      }
      assertFails(Kind.LIMIT, client::listPrompts);
      assertEquals("hi", echo(client, "hi"));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"stdio", "http"})
  void deepNestingMeetsTheLimit(String transport) {
    try (var server = hostile(transport, "nesting");
        var client = server.client()) {
      assertTrue(assertFails(Kind.LIMIT, () -> client.callTool("echo", HI)).outcomeUnknown());
    }
  }

  @ParameterizedTest
  @CsvSource({
    "stdio, notifications",
    "sse, notifications",
    "stdio, drip",
    "http, drip",
    "sse, drip"
  })
  void aFloodOrADripTimesOut(String transport, String name) {
    try (var server = hostile(transport, name);
        var client = server.client()) {
      client.start();
      assertFails(
          Kind.TIMEOUT, () -> client.callTool("echo", HI, new CallOptions().timeout(BRIEF)));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"stdio", "sse"})
  void aFloodOfProgressNeverPilesUpBehindASlowCallback(String transport) {
    try (var server = hostile(transport, "progress");
        var client = server.client()) {
      client.setTimeout(BRIEF);
      client.setMaxTimeout(BRIEF);
      client.start();
      var slow = new CallOptions().onProgress(step -> LockSupport.parkNanos(1_000_000));
      assertFails(Kind.TIMEOUT, () -> client.callTool("echo", HI, slow));
      assertFails(Kind.TIMEOUT, client.callToolAsync("echo", HI, slow));
    }
  }

  @Test
  void aFailureOvertakesABacklogOfProgress() throws Exception {
    try (var server = hostile("sse", "progress");
        var client = server.client()) {
      var gate = new CompletableFuture<>();
      var late = new AtomicInteger();
      var held =
          new CallOptions()
              .onProgress(
                  step -> {
                    gate.join();
                    late.incrementAndGet();
                    LockSupport.parkNanos(2_000_000);
                  });
      var stuck = client.callToolAsync("echo", HI, held);
      var flood = new CountDownLatch(5000);
      var witness =
          client.callToolAsync("echo", HI, new CallOptions().onProgress(step -> flood.countDown()));
      flood.await();
      client.closeAsync().join();
      assertFails(Kind.CLOSED, witness);
      gate.complete(null);
      assertFails(Kind.CLOSED, stuck);
      assertTrue(late.get() < 1000, late::toString);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"stdio", "sse"})
  void anInterruptOvertakesABacklogOfProgress(String transport) {
    try (var server = hostile(transport, "progress");
        var client = server.client()) {
      var seen = new AtomicInteger();
      var interrupting =
          new CallOptions()
              .onProgress(
                  step -> {
                    seen.incrementAndGet();
                    Thread.currentThread().interrupt();
                  });
      assertFails(Kind.CANCELLED, () -> client.callTool("echo", HI, interrupting));
      assertTrue(Thread.interrupted());
      assertEquals(1, seen.get());
    }
  }

  @Test
  void aFloodOfStderrDoesNoHarm() {
    try (var server = hostile("stdio", "stderr");
        var client = server.client()) {
      assertEquals("hi", echo(client, "hi"));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"stdio", "http"})
  void aServerThatNeverReadsTimesOut(String transport) {
    try (var server = hostile(transport, "deaf");
        var detecting = server.client();
        var pinned = server.client()) {
      detecting.setConnectTimeout(BRIEF);
      assertFails(Kind.TIMEOUT, detecting::start);
      pinned.setProtocolVersion("2026-07-28");
      var large = Map.of("text", "x".repeat(8 << 20));
      assertFails(
          Kind.TIMEOUT, () -> pinned.callTool("echo", large, new CallOptions().timeout(BRIEF)));
      CompletableFuture.allOf(detecting.closeAsync(), pinned.closeAsync()).join();
    }
  }
}
