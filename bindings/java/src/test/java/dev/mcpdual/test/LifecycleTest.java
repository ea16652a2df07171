package dev.mcpdual.test;

import static dev.mcpdual.test.Support.assertFails;
import static dev.mcpdual.test.Support.echo;
import static dev.mcpdual.test.Support.eventually;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.mcpdual.McpClientAdapter;
import dev.mcpdual.McpException.Kind;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

class LifecycleTest {
  @Test
  void aClosedClientThrowsWhoeverIsUsingIt() throws Exception {
    ExecutorService threads = Executors.newCachedThreadPool();
    try (var server = Fixture.stdio("modern")) {
      var client = server.client();
      CountDownLatch busy = new CountDownLatch(40);
      Executable untilClosed =
          () -> {
            while (echo(client, "hi").equals("hi") && client.getEra().equals("modern")) {
              busy.countDown();
            }
          };
      var callers =
          Stream.generate(() -> threads.submit(() -> assertFails(Kind.CLOSED, untilClosed)))
              .limit(4)
              .toList();
      busy.await();
      var otherClose = threads.submit(client::close);
      client.close();
      otherClose.get();
      for (Future<?> caller : callers) {
        caller.get();
      }
      assertFalse(server.isRunning());
      assertFails(Kind.CLOSED, client::start);
      assertFails(Kind.CLOSED, client.listToolsAsync());
      assertFails(Kind.CLOSED, () -> client.setLegacySessions(true));
      assertNull(client.closeAsync().join());
    } finally {
      threads.shutdown();
    }
  }

  @Test
  void anInterruptedThreadStillCloses() {
    try (var server = Fixture.stdio("modern")) {
      try (var client = server.client()) {
        client.start();
        Thread.currentThread().interrupt();
      }
      assertTrue(Thread.interrupted());
      assertFalse(server.isRunning());
    }
  }

  @Test
  void aForgottenClientLeavesNoProcess() throws Exception {
    try (var server = Fixture.stdio("modern")) {
      assertEquals("hi", server.client().callToolAsync("echo", Map.of("text", "hi")).join().text());
      eventually(
          () -> {
            System.gc();
            return !server.isRunning();
          });
      assertEquals(1, server.events("end").size());
    }
  }

  @Test
  void detectionIsLoggedWithoutSecrets() {
    Logger logger = Logger.getLogger("dev.mcpdual");
    List<String> lines = new CopyOnWriteArrayList<>();
    logger.setLevel(Level.FINE);
    logger.setFilter(record -> !lines.add(record.getLevel() + " " + record.getMessage()));
    try (var server = Fixture.http("legacy");
        var client = new McpClientAdapter(URI.create(server.url + "?key=hunter2"))) {
      client.start();
      assertTrue(
          lines.stream().anyMatch(line -> line.startsWith("FINE") && line.contains("initialize")),
          lines::toString);
      assertFalse((lines + " " + client).contains("hunter2"));
    } finally {
      logger.setLevel(null);
      logger.setFilter(null);
    }
  }
}
