import io.modelcontextprotocol.modern.McpSchema.*;
import io.modelcontextprotocol.modern.server.McpRequestContext;
import io.modelcontextprotocol.modern.server.McpServer;
import io.modelcontextprotocol.modern.server.McpSyncResponse;
import io.modelcontextprotocol.modern.server.feature.*;
import java.util.List;

/** The offer, served through the SDK's modern API. */
final class ModernServer {
    static McpServer create() {
        return McpServer.builder()
                .serverInfo(Implementation.builder("interop", "1.0.0").build())
                .feature(ToolsFeature.ofSync(new Tools()))
                .feature(ResourcesFeature.ofSync(new Resources()))
                .feature(PromptsFeature.ofSync(new Prompts()))
                .build();
    }

    private static final class Tools implements McpSyncToolRepository {
        private final List<McpSyncTool> tools = Offer.TOOLS.stream().map(Tools::adapt).toList();

        @Override
        public ToolsPage list(McpRequestContext context, String cursor) {
            return ToolsPage.of(tools.stream().map(McpSyncTool::definition).toList());
        }

        @Override
        public McpSyncTool find(McpRequestContext context, String name) {
            return tools.stream().filter(tool -> tool.definition().name().equals(name)).findAny().orElse(null);
        }

        private static McpSyncTool adapt(Offer.Action action) {
            var definition = Tool.builder(action.name(), action.schema()).build();
            return McpSyncTool.of(definition, (context, request) -> McpSyncResponse.streaming(notifier -> {
                int steps = Offer.steps(request.arguments());
                for (int step = 1; step <= steps; step++) {
                    notifier.progress(step, (double) steps, "Step " + step);
                }
                var text = TextContent.builder(action.answer().apply(request.arguments())).build();
                return CallToolResult.builder().addContent(text).build();
            }));
        }
    }

    private static final class Resources implements McpSyncResourceRepository {
        @Override
        public ResourcesPage list(McpRequestContext context, String cursor) {
            return ResourcesPage.of(List.of(Resource.builder(Offer.GREETING_URI, "greeting").build()));
        }

        @Override
        public ResourceTemplatesPage listTemplates(McpRequestContext context, String cursor) {
            return ResourceTemplatesPage.of(List.of(ResourceTemplate.builder(Offer.ITEM_TEMPLATE, "item").build()));
        }

        @Override
        public McpSyncResource find(McpRequestContext context, String uri) {
            var contents = TextResourceContents.builder(uri, Offer.read(uri)).build();
            var result = ReadResourceResult.builder(List.of(contents)).build();
            return McpSyncResource.of((readContext, request) -> McpSyncResponse.result(result));
        }
    }

    private static final class Prompts implements McpSyncPromptRepository {
        private static final Prompt GREET = Prompt.builder("greet")
                .arguments(List.of(PromptArgument.builder("name").required(true).build()))
                .build();

        @Override
        public PromptsPage list(McpRequestContext context, String cursor) {
            return PromptsPage.of(List.of(GREET));
        }

        @Override
        public McpSyncPrompt find(McpRequestContext context, String name) {
            return name.equals(GREET.name()) ? McpSyncPrompt.of(GREET, Prompts::greet) : null;
        }

        private static McpSyncResponse<GetPromptOutcome> greet(McpRequestContext context, GetPromptRequest request) {
            var text = TextContent.builder(Offer.greet(request.arguments())).build();
            return McpSyncResponse.result(GetPromptResult.builder(List.of(new PromptMessage(Role.USER, text))).build());
        }
    }
}
