package dev.mcpdual;

import dev.mcpdual.internal.Handle;
import dev.mcpdual.internal.Topic;
import dev.mcpdual.internal.Values;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/**
 * All the servers of a config file as one catalogue. One that is slow, dead or wants a login never
 * hides the rest. It is safe to use from any thread.
 *
 * <pre>{@code
 * try (var group = new McpGroup(Path.of(".mcp.json"))) {
 *   group.listTools().tools().forEach(tool -> System.out.println(tool.name()));
 *   group.callTool("notes__search", Map.of("query", "milk"));
 * }
 * }</pre>
 *
 * <p>Tools and prompts are named {@code server__name}. Each item's {@code meta()} has its server
 * under {@code mcpdual/server}. The options set here are defaults, which a server's entry
 * overrides.
 */
public final class McpGroup extends McpOperations {
  /**
   * A group of the servers in a file. Nothing is read or started until the first call.
   *
   * @param file the config file
   */
  public McpGroup(Path file) {
    this(McpConfig.file(file));
  }

  /**
   * A group of the servers in a config. Nothing is read or started until the first call.
   *
   * @param config the config
   */
  public McpGroup(McpConfig config) {
    super(config.forGroup());
  }

  @Override
  Handle open(byte[] config) {
    return Handle.group(config);
  }

  /**
   * Limits how long starting or listing waits for a server. A later one joins when it answers.
   *
   * @param limit by default 5 s, but a list gives a server that is still starting 30 s
   */
  public void setWait(Duration limit) {
    set("wait", Values.millis(limit));
  }

  /**
   * Asks for each <code>${input:id}</code> that a server needs and that has no value, once.
   *
   * @param ask gives the value, or null for the file's default. It may block.
   */
  public void setInputHandler(Function<InputRequest, String> ask) {
    set("onInput", ask != null);
    setHandler(
        Topic.INPUT,
        ask == null
            ? null
            : question -> Values.object("value", ask.apply(new InputRequest(question))));
  }

  /** {@return the servers' names in the file's order, the disabled ones too} It starts none. */
  public List<String> serverNames() {
    return handle().describe().strings("servers");
  }

  /**
   * Gives one server's own client, as for logging in, listening, or a URI that several servers
   * have.
   *
   * @param name the server's name in the config
   * @return a client with the group's options, and the handlers that it has now. It closes with the
   *     group, and closing it sooner takes that server out of the group.
   */
  public McpClientAdapter client(String name) {
    Handle member = handle().member(name);
    Map<String, Object> options = copyOfOptions();
    options.keySet().removeAll(List.of("wait", "onInput"));
    options.put("server", name);
    return new McpClientAdapter(options, member, this);
  }

  /**
   * {@return how each server is doing now} It starts them if need be, and does not wait for them.
   */
  public GroupStatus status() {
    return call("status", null, CallOptions.NONE, GroupStatus::new);
  }

  /** {@return a future of {@link #status()}} */
  public CompletableFuture<GroupStatus> statusAsync() {
    return callAsync("status", null, CallOptions.NONE, GroupStatus::new);
  }

  /**
   * Waits for the status to change, unless no server is still connecting.
   *
   * @param seen an earlier status
   * @return the new one
   */
  public GroupStatus statusAfter(GroupStatus seen) {
    return call("status", after(seen), CallOptions.NONE, GroupStatus::new);
  }

  /**
   * The asynchronous form of {@code statusAfter}.
   *
   * @param seen an earlier status
   * @return a future of the new one
   */
  public CompletableFuture<GroupStatus> statusAfterAsync(GroupStatus seen) {
    return callAsync("status", after(seen), CallOptions.NONE, GroupStatus::new);
  }

  /** Names the servers, and nothing else of the config. */
  @Override
  public String toString() {
    return "McpGroup[" + target() + "]";
  }

  private static Map<String, Long> after(GroupStatus seen) {
    return Map.of("after", seen.fields.integer("revision"));
  }
}
