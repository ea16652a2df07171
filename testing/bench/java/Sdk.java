import io.modelcontextprotocol.client.McpAsyncClient;
import io.modelcontextprotocol.client.McpClient;
import io.modelcontextprotocol.client.transport.HttpClientStreamableHttpTransport;
import io.modelcontextprotocol.client.transport.ServerParameters;
import io.modelcontextprotocol.client.transport.StdioClientTransport;
import io.modelcontextprotocol.json.McpJsonDefaults;
import io.modelcontextprotocol.spec.McpClientTransport;
import io.modelcontextprotocol.spec.McpSchema.CallToolRequest;
import io.modelcontextprotocol.spec.McpSchema.CallToolResult;
import io.modelcontextprotocol.spec.McpSchema.ImageContent;
import io.modelcontextprotocol.spec.McpSchema.ListToolsResult;
import io.modelcontextprotocol.spec.McpSchema.TextContent;
import java.io.FileInputStream;
import java.net.http.HttpClient;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import reactor.core.publisher.Mono;

/** The official Java SDK's asynchronous client. Its synchronous one only blocks on this one. */
final class Sdk implements Driver.Async {
    private static final int MAX_MESSAGE = 128 << 20;

    private final Job job;
    private final McpAsyncClient client;
    private final AtomicLong reports = new AtomicLong();

    private Sdk(Job job) throws Exception {
        this.job = job;
        client = McpClient.async(transport(job))
                .requestTimeout(Duration.ofMinutes(5))
                .progressConsumer(report -> Mono.fromRunnable(reports::incrementAndGet))
                .build();
        client.initialize().block();
    }

    private static McpClientTransport transport(Job job) throws Exception {
        if (job.url == null) {
            var command = ServerParameters.builder(job.command.get(0)).arg(job.command.get(1)).build();
            return new StdioClientTransport(command, McpJsonDefaults.getMapper(), MAX_MESSAGE);
        }
        var version = job.http2 ? HttpClient.Version.HTTP_2 : HttpClient.Version.HTTP_1_1;
        // Callbacks run on the selector's thread, which saves a hand-off for each.
        var http = HttpClient.newBuilder().version(version).executor(Runnable::run);
        if (job.caFile != null) {
            http.sslContext(trusting(job.caFile));
        }
        return HttpClientStreamableHttpTransport.builder(job.url)
                .clientBuilder(http)
                .maxResponseSize(MAX_MESSAGE)
                .build();
    }

    private static SSLContext trusting(String caFile) throws Exception {
        KeyStore roots = KeyStore.getInstance(KeyStore.getDefaultType());
        roots.load(null, null);
        try (var input = new FileInputStream(caFile)) {
            roots.setCertificateEntry("ca", CertificateFactory.getInstance("X.509").generateCertificate(input));
        }
        var trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        trust.init(roots);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(null, trust.getTrustManagers(), null);
        return context;
    }

    @Override
    public CompletableFuture<?> perform() {
        if (job.operation.equals("tools")) {
            return client.listTools().doOnNext(this::check).toFuture();
        }
        Map<String, Object> meta = job.operation.equals("progress") ? Map.of("progressToken", 1) : null;
        return client.callTool(new CallToolRequest(Job.TOOL, job.arguments, meta)).doOnNext(this::check).toFuture();
    }

    private void check(ListToolsResult list) {
        job.checkCount(list.tools().stream()
                .mapToLong(tool -> Job.weighTool(tool.name(), tool.description(), tool.inputSchema()))
                .sum());
    }

    private void check(CallToolResult result) {
        switch (job.operation) {
            case "rows" -> job.checkRows(result.structuredContent());
            case "image" -> job.checkText(((ImageContent) result.content().get(0)).data());
            case "progress" -> job.checkCount(reports.getAndSet(0));
            default -> job.checkText(((TextContent) result.content().get(0)).text());
        }
    }

    @Override
    public void close() {
        client.closeGracefully().block();
    }

    public static void main(String[] arguments) {
        Driver.serve(Sdk::new);
    }
}
