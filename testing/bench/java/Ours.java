import dev.mcpdual.CallOptions;
import dev.mcpdual.CallToolResult;
import dev.mcpdual.Filter;
import dev.mcpdual.ListToolsResult;
import dev.mcpdual.McpClientAdapter;
import dev.mcpdual.McpGroup;
import dev.mcpdual.McpLifecycle;
import dev.mcpdual.MediaContent;
import dev.mcpdual.Notification;
import dev.mcpdual.Subscription;
import dev.mcpdual.TextContent;
import java.net.URI;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;

/** mcpdual's JVM binding. `Ours blocking|async` chooses its form. */
abstract class Ours implements Driver.Client {
    final Job job;
    final McpLifecycle client;
    final CallOptions options;
    private final AtomicLong reports = new AtomicLong();

    Ours(Job job) {
        this.job = job;
        if (job.config != null) {
            client = new McpGroup(Path.of(job.config));
        } else {
            client = job.url == null ? new McpClientAdapter(job.command) : new McpClientAdapter(URI.create(job.url));
        }
        if (job.caFile != null) {
            client.setCaFile(Path.of(job.caFile));
        }
        boolean counts = job.operation.equals("progress");
        options = counts ? new CallOptions().onProgress(step -> reports.incrementAndGet()) : new CallOptions();
        client.start();
    }

    final Filter filter() {
        Filter filter = new Filter();
        for (String uri : job.uris) {
            filter = filter.withResource(uri);
        }
        return filter;
    }

    static long uriLength(Notification update) {
        return ((String) update.params().get("uri")).length();
    }

    final void checkTools(ListToolsResult list) {
        job.checkCount(list.tools().stream()
                .mapToLong(tool -> Job.weighTool(tool.name(), tool.description(), tool.inputSchema()))
                .sum());
    }

    final void check(CallToolResult result) {
        switch (job.operation) {
            case "rows" -> job.checkRows(result.structuredContent());
            case "image" -> job.checkText(((MediaContent) result.content().get(0)).data());
            case "progress" -> job.checkCount(reports.getAndSet(0));
            default -> job.checkText(((TextContent) result.content().get(0)).text());
        }
    }

    @Override
    public final void close() {
        client.close();
    }

    private static final class Blocking extends Ours implements Driver.Blocking {
        Blocking(Job job) {
            super(job);
        }

        @Override
        public void perform() {
            switch (job.operation) {
                case "tools" -> checkTools(client.listTools());
                case "listen" -> listen();
                default -> check(client.callTool(Job.TOOL, job.arguments, options));
            }
        }

        private void listen() {
            try (Subscription updates = ((McpClientAdapter) client).listen(filter())) {
                job.checkCount(updates.stream().mapToLong(Ours::uriLength).sum());
            }
        }
    }

    private static final class Async extends Ours implements Driver.Async {
        Async(Job job) {
            super(job);
        }

        @Override
        public CompletableFuture<?> perform() {
            return switch (job.operation) {
                case "tools" -> client.listToolsAsync().thenAccept(this::checkTools);
                case "listen" -> ((McpClientAdapter) client).listenAsync(filter()).thenCompose(this::follow);
                default -> client.callToolAsync(Job.TOOL, job.arguments, options).thenAccept(this::check);
            };
        }

        private CompletableFuture<Void> follow(Subscription updates) {
            return addLengths(updates, 0).thenAccept(job::checkCount).thenRun(updates::close);
        }

        private static CompletableFuture<Long> addLengths(Subscription updates, long sum) {
            return updates.nextAsync().thenCompose(update -> update == null
                    ? CompletableFuture.completedFuture(sum)
                    : addLengths(updates, sum + uriLength(update)));
        }
    }

    public static void main(String[] arguments) {
        Driver.serve(arguments[0].equals("blocking") ? Blocking::new : Async::new);
    }
}
