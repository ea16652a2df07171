package dev.mcpdual.test;

import static dev.mcpdual.test.Support.assertFails;
import static dev.mcpdual.test.Support.await;
import static dev.mcpdual.test.Support.echo;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.mcpdual.CallOptions;
import dev.mcpdual.ElicitResult;
import dev.mcpdual.McpException.Kind;
import dev.mcpdual.McpOperations;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ConcurrencyTest {
  private static final Map<String, ?> HANGING = Map.of("runs", Map.of("hang", 1));

  @ParameterizedTest
  @ValueSource(strings = {"http", "stdio"})
  void anInterruptCancelsTheRequest(String transport) throws Exception {
    checkInterrupt(transport, Executors.newCachedThreadPool());
  }

  @Tag("jdk22")
  @ParameterizedTest
  @ValueSource(strings = {"http", "stdio"})
  void anInterruptCancelsAVirtualThreadsRequest(String transport) throws Exception {
    checkInterrupt(transport, virtualThreads());
  }

  private static void checkInterrupt(String transport, ExecutorService threads) throws Exception {
    try (var server = Fixture.on(transport, "modern");
        var client = server.client()) {
      var call =
          threads.submit(
              () -> {
                assertTrue(
                    assertFails(Kind.CANCELLED, () -> client.callTool("hang", Map.of()))
                        .outcomeUnknown());
                assertFalse(
                    assertFails(Kind.CANCELLED, () -> echo(client, "unsent")).outcomeUnknown());
                return Thread.interrupted();
              });
      await(client, HANGING);
      threads.shutdownNow();
      assertTrue(call.get());
      await(client, Map.of("cancellations", 1));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"http", "stdio"})
  void endingAFutureEarlyCancelsTheRequest(String transport) {
    try (var server = Fixture.on(transport, "modern");
        var client = server.client()) {
      var cancelled = client.callToolAsync("hang", Map.of());
      var impatient = client.callToolAsync("hang", Map.of());
      await(client, Map.of("runs", Map.of("hang", 2)));
      assertTrue(cancelled.cancel(false));
      impatient.orTimeout(1, TimeUnit.MILLISECONDS);
      await(client, Map.of("cancellations", 2));
      assertFails(
          Kind.TIMEOUT,
          client.callToolAsync("hang", Map.of(), new CallOptions().timeout(Duration.ofMillis(50))));
    }
  }

  @Test
  void whoeverEndsAFutureEarlyDecidesItsOutcome() {
    try (var server = Fixture.stdio("modern");
        var client = server.client()) {
      client.start();
      for (int i = 0; i < 200; i++) {
        assertTrue(client.callToolAsync("hang", Map.of()).cancel(true));
        assertTrue(client.callToolAsync("hang", Map.of()).complete(null));
        assertTrue(client.callToolAsync("hang", Map.of()).completeExceptionally(new Exception()));
      }
    }
  }

  /** No call ends until all are running, which could not happen if each held a carrier. */
  @Tag("jdk22")
  @Test
  void thousandsOfVirtualThreadsWaitAtOnce() throws Exception {
    int count = 2000;
    try (var server = Fixture.stdio("modern");
        var client = server.client()) {
      ExecutorService threads = virtualThreads();
      CountDownLatch running = new CountDownLatch(count);
      var options = new CallOptions().onProgress(first -> running.countDown());
      var calls =
          Stream.generate(
                  () ->
                      threads.submit(
                          () ->
                              assertFails(
                                  Kind.CLOSED, () -> client.callTool("hang", Map.of(), options))))
              .limit(count)
              .toList();
      running.await();
      assertEquals("hi", threads.submit(() -> echo(client, "hi")).get());
      threads.submit(client::close).get();
      for (Future<?> call : calls) {
        call.get();
      }
    }
  }

  private static ExecutorService virtualThreads() throws Exception {
    return (ExecutorService)
        Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
  }

  @ParameterizedTest
  @ValueSource(strings = {"http", "stdio"})
  void concurrentCallsGetTheirOwnResults(String transport) {
    try (var server = Fixture.on(transport, "legacy");
        var client = server.client()) {
      List<String> texts = IntStream.range(0, 150).mapToObj(String::valueOf).toList();
      var calls =
          texts.stream()
              .map(
                  text ->
                      client
                          .callToolAsync("echo", Map.of("text", text))
                          .thenApply(result -> echo(client, result.text())))
              .toList();
      assertEquals(texts, calls.stream().map(CompletableFuture::join).toList());
    }
  }

  @Test
  void codeThatBlocksStallsNoOtherCall() throws Exception {
    int count = 40;
    Semaphore gate = new Semaphore(0);
    CountDownLatch blocked = new CountDownLatch(2 * count);
    Runnable block =
        () -> {
          blocked.countDown();
          gate.acquireUninterruptibly();
        };
    try (var server = Fixture.stdio("modern");
        var client = server.client()) {
      CompletableFuture<Void> attached = new CompletableFuture<>();
      var held = new CallOptions().onProgress(step -> attached.join());
      var blocking = new CallOptions().onProgress(step -> block.run());
      List<CompletableFuture<?>> calls = new ArrayList<>();
      for (int i = 0; i < count; i++) {
        calls.add(client.callToolAsync("progress", Map.of("steps", 1), held).thenRun(block));
        calls.add(client.callToolAsync("progress", Map.of("steps", 1), blocking));
      }
      attached.complete(null);
      blocked.await();
      assertEquals("hi", client.callToolAsync("echo", Map.of("text", "hi")).get().text());
      assertTrue(calls.stream().noneMatch(CompletableFuture::isDone));
      gate.release(2 * count);
      calls.forEach(CompletableFuture::join);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"http", "stdio"})
  void aCallbackThatFallsBehindStillGetsEveryReportInOrder(String transport) {
    try (var server = Fixture.unrecorded(transport);
        var client = server.client()) {
      var gate = new CompletableFuture<>();
      List<Integer> seen = new ArrayList<>();
      var late =
          new CallOptions()
              .onProgress(
                  step -> {
                    gate.join();
                    seen.add((int) step.progress());
                  });
      var call = client.callToolAsync("progress", Map.of("steps", 500), late);
      outlast(client);
      gate.complete(null);
      assertEquals("done", call.join().text());
      assertEquals(Stream.iterate(1, step -> step + 1).limit(500).toList(), seen);
    }
  }

  /** If its reports piled up in Java instead, the call would have its result before the close. */
  @Test
  void aCallWhoseCallbackIsBehindIsHeldBackButCanBeClosed() {
    try (var server = Fixture.unrecorded("http");
        var client = server.client()) {
      var gate = new CompletableFuture<>();
      var stuck = new CallOptions().onProgress(step -> gate.join());
      var call = client.callToolAsync("progress", Map.of("steps", 500), stuck);
      outlast(client);
      client.closeAsync().join();
      gate.complete(null);
      assertFails(Kind.CLOSED, call);
    }
  }

  /** Runs a call with many more reports than the one under test. */
  private static void outlast(McpOperations client) {
    var options = new CallOptions().onProgress(step -> {});
    client.callToolAsync("progress", Map.of("steps", 3000), options).join();
  }

  @ParameterizedTest
  @ValueSource(strings = {"http", "stdio"})
  void aCallbackThatThrowsEndsItsOwnCall(String transport) {
    var thrown = new IllegalStateException("no");
    var options =
        new CallOptions()
            .onProgress(
                step -> {
                  throw thrown;
                });
    try (var server = Fixture.on(transport, "modern");
        var client = server.client()) {
      client.setElicitationHandler(
          question -> {
            throw thrown;
          });
      for (String tool : List.of("hang", "ask")) {
        assertSame(
            thrown,
            assertThrows(
                IllegalStateException.class, () -> client.callTool(tool, Map.of(), options)));
        assertSame(
            thrown,
            assertThrows(
                    CompletionException.class, client.callToolAsync(tool, Map.of(), options)::join)
                .getCause());
      }
      await(client, Map.of("cancellations", 2));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"http", "stdio"})
  void aHandlerMayCallTheClientOrHang(String transport) {
    CompletableFuture<Void> asked = new CompletableFuture<>();
    CompletableFuture<ElicitResult> answer = new CompletableFuture<>();
    try (var server = Fixture.on(transport, "modern");
        var client = server.client()) {
      var hanging =
          client.callToolAsync(
              "ask",
              Map.of(),
              new CallOptions()
                  .onElicitation(
                      question -> {
                        asked.complete(null);
                        return answer.join();
                      }));
      asked.join();
      client.setElicitationHandler(
          question ->
              ElicitResult.accept(
                  Map.of(
                      "name", client.callToolAsync("echo", Map.of("text", "Ada")).join().text())));
      assertTrue(client.callTool("ask", Map.of()).toJson().contains("Ada"));
      assertTrue(client.callToolAsync("ask", Map.of()).join().toJson().contains("Ada"));
      client.closeAsync().join();
      assertFails(Kind.CLOSED, hanging);
    } finally {
      answer.complete(ElicitResult.cancel());
    }
  }
}
