package dev.mcpdual;

import dev.mcpdual.internal.Values;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

/**
 * A config file of Claude, Cursor, Windsurf, Gemini CLI, VS Code or Codex. It is read when its
 * group or client starts. It is immutable: each method returns a changed copy.
 */
public final class McpConfig {
  private final Map<String, Object> options;

  private McpConfig(Map<String, Object> options) {
    this.options = options;
  }

  /**
   * Names a file.
   *
   * @param file JSON, which may have comments, or TOML
   * @return the config
   */
  public static McpConfig file(Path file) {
    return new McpConfig(Map.of("config", file.toString()));
  }

  /**
   * Takes a file's text. Its workspace is the current folder.
   *
   * @param text JSON, which may have comments, or TOML
   * @return the config
   */
  public static McpConfig text(String text) {
    return new McpConfig(Map.of("configText", text));
  }

  /**
   * Sets <code>${workspaceFolder}</code>, where relative paths start.
   *
   * @param folder by default the project that the file is in
   * @return the changed config
   */
  public McpConfig workspaceFolder(Path folder) {
    return new McpConfig(Values.with(options, "workspaceFolder", Values.path(folder)));
  }

  /**
   * Gives each <code>${input:id}</code> its value.
   *
   * @param values values by id
   * @return the changed config
   */
  public McpConfig inputs(Map<String, String> values) {
    return new McpConfig(Values.with(options, "inputs", Values.copy(values)));
  }

  Map<String, Object> forGroup() {
    return new HashMap<>(options);
  }

  Map<String, Object> forServer(String name) {
    return Values.with(options, "server", Objects.requireNonNull(name));
  }
}
