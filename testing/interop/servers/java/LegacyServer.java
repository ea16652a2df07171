import io.modelcontextprotocol.server.McpServer;
import io.modelcontextprotocol.server.McpServerFeatures;
import io.modelcontextprotocol.server.McpStatelessServerFeatures;
import io.modelcontextprotocol.server.McpSyncServerExchange;
import io.modelcontextprotocol.spec.McpSchema.*;
import java.util.List;

/** The offer, served through the SDK's legacy API. */
final class LegacyServer {
    private static final Resource GREETING = Resource.builder(Offer.GREETING_URI, "greeting").build();
    private static final ResourceTemplate ITEM = ResourceTemplate.builder(Offer.ITEM_TEMPLATE, "item").build();
    private static final Prompt GREET = Prompt.builder("greet")
            .arguments(List.of(PromptArgument.builder("name").required(true).build()))
            .build();

    static void start(McpServer.SyncSpecification<?> server) {
        for (var action : Offer.TOOLS) {
            server.toolCall(describe(action), (exchange, request) -> {
                reportProgress(exchange, request);
                return call(action, request);
            });
        }
        server.serverInfo("interop", "1.0.0")
                .resources(new McpServerFeatures.SyncResourceSpecification(GREETING, LegacyServer::read))
                .resourceTemplates(new McpServerFeatures.SyncResourceTemplateSpecification(ITEM, LegacyServer::read))
                .prompts(new McpServerFeatures.SyncPromptSpecification(GREET, LegacyServer::greet))
                .build();
    }

    static void startStateless(McpServer.StatelessSyncSpecification server) {
        for (var action : Offer.TOOLS) {
            server.toolCall(describe(action), (context, request) -> call(action, request));
        }
        server.serverInfo("interop", "1.0.0")
                .resources(new McpStatelessServerFeatures.SyncResourceSpecification(GREETING, LegacyServer::read))
                .resourceTemplates(
                        new McpStatelessServerFeatures.SyncResourceTemplateSpecification(ITEM, LegacyServer::read))
                .prompts(new McpStatelessServerFeatures.SyncPromptSpecification(GREET, LegacyServer::greet))
                .build();
    }

    private static Tool describe(Offer.Action action) {
        return Tool.builder(action.name(), action.schema()).build();
    }

    private static void reportProgress(McpSyncServerExchange exchange, CallToolRequest request) {
        int steps = request.progressToken() == null ? 0 : Offer.steps(request.arguments());
        for (int step = 1; step <= steps; step++) {
            exchange.progressNotification(
                    ProgressNotification.builder(request.progressToken(), step).total((double) steps).build());
        }
    }

    private static CallToolResult call(Offer.Action action, CallToolRequest request) {
        return CallToolResult.builder().addTextContent(action.answer().apply(request.arguments())).build();
    }

    private static ReadResourceResult read(Object context, ReadResourceRequest request) {
        var contents = TextResourceContents.builder(request.uri(), Offer.read(request.uri())).build();
        return ReadResourceResult.builder(List.of(contents)).build();
    }

    private static GetPromptResult greet(Object context, GetPromptRequest request) {
        var text = TextContent.builder(Offer.greet(request.arguments())).build();
        return GetPromptResult.builder(List.of(new PromptMessage(Role.USER, text))).build();
    }
}
