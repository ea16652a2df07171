package dev.mcpdual.test;

import static dev.mcpdual.test.Support.SOAK;
import static dev.mcpdual.test.Support.echo;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.mcpdual.CallOptions;
import dev.mcpdual.McpClientAdapter;
import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** It runs first in its JVM, so that nothing left by another test raises the baseline. */
@Order(1)
@Tag("capped")
class LeakTest {
  private static final String TEXT = "x".repeat(1024);
  private static final int HEAP_SLACK_KIB = 1024;

  /** For compiled code and the allocator's arenas. The heap is touched in advance. */
  private static final int RESIDENT_SLACK_KIB = 16 * 1024;

  private record Usage(
      long heapKib, long residentKib, int descriptors, long threads, long children) {
    static Usage now() throws IOException {
      System.gc();
      return new Usage(
          ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() / 1024,
          status("RssAnon:"),
          new File("/proc/self/fd").list().length,
          status("Threads:"),
          ProcessHandle.current().children().count());
    }

    private static long status(String name) throws IOException {
      var line =
          Files.readAllLines(Path.of("/proc/self/status")).stream()
              .filter(each -> each.startsWith(name))
              .findFirst();
      return Long.parseLong(line.orElseThrow().replaceAll("\\D", ""));
    }

    boolean isBackTo(Usage start) {
      return heapKib <= start.heapKib + HEAP_SLACK_KIB
          && residentKib <= start.residentKib + RESIDENT_SLACK_KIB
          && descriptors <= start.descriptors
          && threads <= start.threads
          && children <= start.children;
    }
  }

  @Test
  void everythingIsBackWhereItBegan() throws Exception {
    try (var http = Fixture.unrecorded("http");
        var stdio = Fixture.unrecorded("stdio")) {
      // The first calls make what stays for good: the core's thread and the dispatcher's queue.
      try (var client = stdio.client()) {
        call(client, 2);
      }
      Support.eventually(LeakTest::dispatcherIsIdle);
      Usage start = Usage.now();
      for (Fixture server : List.of(http, stdio)) {
        try (var client = server.client()) {
          call(client, SOAK ? 100_000 : 1000);
          cancel(client, SOAK ? 10_000 : 100);
        }
        connect(server, SOAK ? 1000 : 20);
      }
      Instant deadline = Instant.now().plus(Duration.ofMinutes(1));
      Usage end = Usage.now();
      while (!end.isBackTo(start) && Instant.now().isBefore(deadline)) {
        Thread.sleep(250);
        end = Usage.now();
      }
      System.out.println("From " + start + "\nto   " + end);
      assertTrue(end.isBackTo(start));
    }
  }

  private static boolean dispatcherIsIdle() {
    return Thread.getAllStackTraces().keySet().stream()
        .noneMatch(thread -> thread.getName().equals("mcpdual-events"));
  }

  private static void call(McpClientAdapter client, int count) {
    for (int done = 0; done < count; done += 2) {
      var future = client.callToolAsync("echo", Map.of("text", TEXT));
      assertEquals(TEXT, echo(client, TEXT));
      assertEquals(TEXT, future.join().text());
    }
  }

  private static void cancel(McpClientAdapter client, int count) {
    for (int done = 0; done < count; done++) {
      var running = new CompletableFuture<>();
      var call =
          client.callToolAsync("hang", Map.of(), new CallOptions().onProgress(running::complete));
      CompletableFuture.anyOf(running, call).join();
      assertTrue(call.cancel(true));
    }
    Support.await(client, Map.of("cancellations", count));
  }

  private static void connect(Fixture server, int count) {
    for (int done = 0; done < count; done++) {
      try (var client = server.client()) {
        assertEquals("hi", echo(client, "hi"));
      }
    }
  }
}
