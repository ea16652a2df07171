package dev.mcpdual.test;

import dev.mcpdual.CallOptions;
import dev.mcpdual.McpClientAdapter;
import dev.mcpdual.McpException;
import java.io.FileInputStream;
import java.io.IOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/** Runs in another JVM: does something awkward, and prints how each call ends. */
public final class StrainedHost {
  private static List<String> target;

  private StrainedHost() {}

  /** Takes the name of a case, and the server's URL or command. */
  public static void main(String... arguments) throws Exception {
    target = List.of(arguments).subList(1, arguments.length);
    switch (arguments[0]) {
      case "return" -> startHangingCall();
      case "exit" -> {
        startHangingCall();
        System.exit(0);
      }
      case "block" ->
          client()
              .callTool(
                  "hang",
                  Map.of(),
                  new CallOptions().onProgress(step -> System.out.println("running")));
      case "crash" -> {
        report("crash", false);
        report("echo", false);
      }
      case "descriptors" -> runOutOfDescriptors();
      case "threads" -> runOutOfThreads();
      default -> throw new IllegalArgumentException(arguments[0]);
    }
  }

  private static McpClientAdapter client() {
    return target.size() == 1
        ? new McpClientAdapter(URI.create(target.get(0)))
        : new McpClientAdapter(target);
  }

  private static void startHangingCall() {
    var running = new CompletableFuture<>();
    client().callToolAsync("hang", Map.of(), new CallOptions().onProgress(running::complete));
    running.join();
  }

  private static void report(String tool, boolean async) {
    Map<String, String> hi = Map.of("text", "hi");
    try (var client = client()) {
      System.out.println(
          (async ? client.callToolAsync(tool, hi).join() : client.callTool(tool, hi)).text());
    } catch (McpException | CompletionException thrown) {
      var error = (McpException) (thrown instanceof McpException ? thrown : thrown.getCause());
      System.out.println(
          error.kind() + ": " + error.getMessage().lines().findFirst().orElseThrow());
    }
  }

  private static void runOutOfDescriptors() throws IOException {
    report("echo", false);
    List<FileInputStream> hoard = new ArrayList<>();
    try {
      while (true) {
        hoard.add(new FileInputStream("/dev/null"));
      }
    } catch (IOException full) {
      report("echo", false);
      report("echo", true);
    }
    for (FileInputStream file : hoard) {
      file.close();
    }
    report("echo", true);
  }

  /** A shell lowers and restores our limit, since we could start no process to restore it. */
  private static void runOutOfThreads() throws Exception {
    String script =
        """
        old=$(prlimit --nproc --output SOFT --noheadings --raw)
        read _; prlimit --pid $PPID --nproc=1:; echo
        read _; prlimit --pid $PPID --nproc=$old:
        """;
    for (boolean async : List.of(false, true)) {
      Process limiter = new ProcessBuilder("sh", "-c", script).start();
      try (var signal = limiter.outputWriter()) {
        signal.newLine();
        signal.flush();
        limiter.inputReader().readLine();
        report("echo", async);
      }
      limiter.waitFor();
      report("echo", async);
    }
  }
}
