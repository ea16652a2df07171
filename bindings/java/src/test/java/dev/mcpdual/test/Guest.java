package dev.mcpdual.test;

import dev.mcpdual.McpClientAdapter;
import dev.mcpdual.McpException;
import java.util.List;
import java.util.Map;

/** Runs in another JVM or class loader: fetches a text from a server. */
public final class Guest {
  private static McpClientAdapter client;

  private Guest() {}

  /**
   * Takes {@code close} or {@code leave}, the text's size, and the server's command. With {@code
   * leave} it prints the outcome.
   */
  public static void main(String... arguments) {
    client = new McpClientAdapter(List.of(arguments).subList(2, arguments.length));
    Map<String, ?> size = Map.of("bytes", Integer.valueOf(arguments[1]));
    client.startAsync().exceptionally(failure -> null).join();
    try {
      int length = client.callTool("big", size).text().length();
      if (arguments[0].equals("close")) {
        client.close();
      } else {
        System.out.println(length);
      }
    } catch (McpException error) {
      if (arguments[0].equals("close")) {
        throw error;
      }
      System.out.println(error.kind() + ": " + error.getMessage());
    }
  }
}
