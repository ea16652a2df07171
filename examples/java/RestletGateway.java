import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.mcpdual.McpClientAdapter;
import dev.mcpdual.McpException;
import dev.mcpdual.McpValue;
import java.io.IOException;
import java.net.URI;
import java.util.Map;
import java.util.function.Function;
import org.restlet.Application;
import org.restlet.Component;
import org.restlet.Restlet;
import org.restlet.Server;
import org.restlet.data.MediaType;
import org.restlet.data.Protocol;
import org.restlet.data.Reference;
import org.restlet.data.Status;
import org.restlet.representation.Representation;
import org.restlet.representation.StringRepresentation;
import org.restlet.resource.Get;
import org.restlet.resource.Post;
import org.restlet.resource.ResourceException;
import org.restlet.resource.ServerResource;
import org.restlet.routing.Router;

/**
 * A Restlet application that offers an MCP server's tools as REST resources, on 127.0.0.1.
 *
 * <p>{@code GET /tools} lists them, and {@code POST /tools/NAME} calls one with a JSON object. A
 * caller who holds a legacy session with the server names it in {@code Mcp-Session-Id}. Run it with
 * the jar of {@code org.restlet:org.restlet:2.6.0}:
 *
 * <pre>
 * java -cp 'dist/java/*:org.restlet-2.6.0.jar' examples/java/RestletGateway.java URL PORT
 * </pre>
 */
public class RestletGateway extends Application {
  private static final ObjectMapper JSON =
      new ObjectMapper().enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS);

  private final URI url;

  /** Serves every caller who has no session of their own. */
  private final McpClientAdapter shared;

  RestletGateway(URI url) {
    this.url = url;
    shared = new McpClientAdapter(url);
    shared.setLegacySessions(true);
  }

  public static void main(String[] args) throws Exception {
    Component component = new Component();
    Server server =
        component.getServers().add(Protocol.HTTP, "127.0.0.1", Integer.parseInt(args[1]));
    component.getDefaultHost().attach(new RestletGateway(URI.create(args[0])));
    component.start();
    System.out.println("http://127.0.0.1:" + server.getActualPort() + "/tools");
  }

  @Override
  public Restlet createInboundRoot() {
    Router router = new Router(getContext());
    router.attach("/tools", Tools.class);
    router.attach("/tools/{name}", Tool.class);
    return router;
  }

  @Override
  public synchronized void stop() throws Exception {
    shared.close();
    super.stop();
  }

  /** The caller's session is only borrowed: closing its client does not delete it. */
  private McpValue withClient(String session, Function<McpClientAdapter, McpValue> operation) {
    if (session == null) {
      return operation.apply(shared);
    }
    try (var client = new McpClientAdapter(url)) {
      client.setLegacySessionId(session);
      return operation.apply(client);
    }
  }

  /** Answers with an operation's result, or its error, as JSON. */
  abstract static class Relay extends ServerResource {
    Representation relay(Function<McpClientAdapter, McpValue> operation) {
      String session = getRequest().getHeaders().getFirstValue("Mcp-Session-Id", true);
      String body;
      try {
        body = ((RestletGateway) getApplication()).withClient(session, operation).toJson();
      } catch (McpException error) {
        setStatus(statusOf(error));
        body = error.toJson();
      }
      return new StringRepresentation(body, MediaType.APPLICATION_JSON);
    }

    private static Status statusOf(McpException error) {
      boolean invalidParams = Integer.valueOf(-32602).equals(error.code());
      return switch (error.kind()) {
        case CONFIG -> Status.CLIENT_ERROR_BAD_REQUEST;
        case LEGACY_SESSION_EXPIRED -> Status.CLIENT_ERROR_NOT_FOUND;
        case TIMEOUT -> Status.SERVER_ERROR_GATEWAY_TIMEOUT;
        default ->
            invalidParams ? Status.CLIENT_ERROR_BAD_REQUEST : Status.SERVER_ERROR_BAD_GATEWAY;
      };
    }
  }

  /** All tools. */
  public static class Tools extends Relay {
    @Get("json")
    public Representation list() {
      return relay(McpClientAdapter::listTools);
    }
  }

  /** One tool. */
  public static class Tool extends Relay {
    @Post("json:json")
    public Representation call(Representation body) throws IOException {
      String name = Reference.decode(getAttribute("name"));
      try {
        Map<String, Object> arguments =
            body == null ? Map.of() : JSON.readValue(body.getStream(), new TypeReference<>() {});
        return relay(client -> client.callTool(name, arguments));
      } catch (JsonProcessingException invalid) {
        throw new ResourceException(
            Status.CLIENT_ERROR_BAD_REQUEST, "The body must be a JSON object");
      }
    }
  }
}
