import dev.mcpdual.McpClientAdapter;
import java.net.URI;
import java.util.Map;

public class Hello {
  public static void main(String[] args) {
    try (var client = new McpClientAdapter(URI.create("https://example.com/mcp"))) {
      client.start();
      System.out.println(client.callTool("echo", Map.of("text", "hi")).text());
    }
  }
}
