import dev.mcpdual.McpClientAdapter;
import dev.mcpdual.Tool;
import java.net.URI;
import java.util.List;
import java.util.Map;

/**
 * Lists a server's tools and calls {@code echo}.
 *
 * <pre>
 * java -cp 'dist/java/*' examples/java/ListAndCall.java URL
 * java -cp 'dist/java/*' examples/java/ListAndCall.java PROGRAM [ARGUMENT...]
 * </pre>
 */
public class ListAndCall {
  public static void main(String[] args) {
    boolean isUrl = args.length == 1 && args[0].matches("https?://.*");
    try (var client =
        isUrl ? new McpClientAdapter(URI.create(args[0])) : new McpClientAdapter(List.of(args))) {
      client.start();
      System.out.println(client.getEra() + " " + client.getProtocolVersion());
      for (Tool tool : client.listTools().tools()) {
        System.out.println(tool.name());
      }
      System.out.println(client.callTool("echo", Map.of("text", "hi")).text());
    }
  }
}
