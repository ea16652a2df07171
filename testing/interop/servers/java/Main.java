import io.modelcontextprotocol.json.McpJsonDefaults;
import io.modelcontextprotocol.modern.server.transport.HttpServletMcpTransport;
import io.modelcontextprotocol.modern.server.transport.StdioMcpTransport;
import io.modelcontextprotocol.server.McpServer;
import io.modelcontextprotocol.server.transport.HttpServletStatelessServerTransport;
import io.modelcontextprotocol.server.transport.HttpServletStreamableServerTransportProvider;
import io.modelcontextprotocol.server.transport.StdioServerTransportProvider;
import jakarta.servlet.Servlet;
import java.util.List;
import org.apache.catalina.LifecycleException;
import org.apache.catalina.startup.Tomcat;

/** A server on the Java SDK, which has a separate API for each era. Its arguments are the mode words in the README. */
final class Main {
    public static void main(String[] arguments) throws LifecycleException {
        var mode = List.of(arguments);
        if (mode.contains("stdio")) {
            serveStdio(mode);
        } else {
            serveHttp(servlet(mode));
        }
    }

    private static void serveStdio(List<String> mode) {
        var json = McpJsonDefaults.getMapper();
        if (mode.contains("modern-only")) {
            new StdioMcpTransport(ModernServer.create(), json).start().block();
        } else {
            LegacyServer.start(McpServer.sync(new StdioServerTransportProvider(json)));
        }
    }

    private static Servlet servlet(List<String> mode) {
        if (mode.contains("modern-only")) {
            return HttpServletMcpTransport.builder(ModernServer.create()).build();
        }
        if (mode.contains("stateless")) {
            var transport = HttpServletStatelessServerTransport.builder().build();
            LegacyServer.startStateless(McpServer.sync(transport));
            return transport;
        }
        var transport = HttpServletStreamableServerTransportProvider.builder().build();
        LegacyServer.start(McpServer.sync(transport));
        return transport;
    }

    private static void serveHttp(Servlet servlet) throws LifecycleException {
        var tomcat = new Tomcat();
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        var wrapper = Tomcat.addServlet(tomcat.addContext("", null), "mcp", servlet);
        wrapper.setAsyncSupported(true);
        wrapper.addMapping("/mcp");
        tomcat.start();
        System.out.println("http://127.0.0.1:" + tomcat.getConnector().getLocalPort() + "/mcp");
        tomcat.getServer().await();
    }
}
